import { UsageError } from "@pendant/futures";
import { Call, type Steps, type Task, type Work } from "../task.ts";
import { callAs, hasAsyncContext, isPromise } from "./async-context.ts";
import { AsyncTask } from "./async-task.ts";
import { checkCancellable, isGenerator } from "./chain.ts";
import { CLEANUP, currentFiber } from "./fiber.ts";
import { PromiseFuture } from "./promise-future.ts";

type Callee = (this: unknown, a: never, b: never) => unknown;

/** How a function was declared. A plain one has no such name. */
export function kindOf(fn: object): string | undefined {
  return (fn as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
}

/**
 * Calls `fn` for the running task, and gives what it returns. In place of a promise it gives a task
 * that owns the function's waits, and that the caller must enter at once.
 */
export function callAsTask(fn: Callee, self?: unknown, a?: unknown, b?: unknown): unknown {
  const kind = kindOf(fn);
  if (kind === "GeneratorFunction") return fn.call(self, a as never, b as never);
  const fiber = currentFiber();
  let result: unknown;
  if (!hasAsyncContext()) {
    if (kind === "AsyncFunction" && fiber.role !== CLEANUP) throw noAsyncContext();
    if (!isPromise(result = fn.call(self, a as never, b as never))) return result;
    if (fiber.role === CLEANUP) return new PromiseFuture(result);
    throw noAsyncContext();
  }
  const task = new AsyncTask(fiber, fiber);
  try {
    result = callAs(task, () => fn.call(self, a as never, b as never));
  } finally {
    if (task.promise === undefined) task.detach();
  }
  return task.promise === undefined ? result : task.group;
}

/** `callAsTask`, for a function that must give a task, a future or a promise. */
export function taskOf<T, A, B>(
  fn: (a: A, b: B) => Task<T> | PromiseLike<T>,
  a?: A,
  b?: B,
): Task<T> {
  return checkTask(callAsTask(fn, undefined, a, b) as Task<T>);
}

/** Gives the task that `work` stands for, calling it if it is a function. */
export function toTask<T>(work: Work<T>): Task<T> {
  return typeof work === "function" ? taskOf(work) : checkTask(work);
}

/** Begins a fiber's work. A cleanup entry may give anything, and only a wait is waited for. */
export function startWork(work: Work<unknown> | Call, isCleanup: boolean): Steps {
  const task =
    (typeof work === "function"
      ? callAsTask(work)
      : work instanceof Call
      ? callAsTask(work.fn, work.self, work.argument)
      : work) as Task<unknown> | undefined;
  if (isGenerator(task)) return task as Steps;
  const steps = task?.[Symbol.iterator]?.();
  // Arrays, sets and the like are iterable too, but only a task's steps can be thrown into.
  if (isCleanup && steps?.throw === undefined) return DONE;
  if (steps === undefined) throw notATask(task);
  return checkCancellable(steps);
}

/** Unlike `ready()` it cannot be pre-empted, which would hold up the scope's result. */
const DONE: Steps = { next: () => ({ done: true, value: undefined }) };

function checkTask<T>(task: Task<T>): Task<T> {
  if (isGenerator(task)) return task;
  const steps = task as Task<T> & Steps<T>;
  if (steps?.[Symbol.iterator] === undefined) throw notATask(task);
  return steps.next === undefined ? task : checkCancellable(steps);
}

function notATask(value: unknown): UsageError {
  const given = isPromise(value)
    ? "a promise, which has started outside any task. Pass the function that makes it"
    : Symbol.asyncIterator in Object(value)
    ? "an async iterable. For its items, use fromIterable"
    : `${value === null ? "null" : typeof value}. Write an async function or a \`function*\``;
  return new UsageError(`Expected a task or a future, but got ${given}.`);
}

function noAsyncContext(): UsageError {
  return new UsageError(
    "An async function cannot be a task here: this host has no AsyncLocalStorage, so a cancel " +
      "could not find its waits. Write it as a `function*`, and wait for promises with fromPromise.",
  );
}
