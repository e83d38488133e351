import { type Future, UsageError } from "@pendant/futures";

/**
 * Work that may need time to stop. Write one as a generator, `function* read(): Task<number>`.
 * Calling it runs nothing: `yield*` runs it inline, and `spawn` or `run` start it. It runs once.
 * Every future is a task too, and an async function is accepted wherever a task is.
 *
 * In a hot loop, declare generator functions once: V8 takes far longer to create one than to call
 * it.
 */
export interface Task<T> {
  /** What `yield*` calls. It yields `PENDING`, which an unannotated generator widens to `symbol`. */
  [Symbol.iterator](): Iterator<symbol, T, unknown>;
  /**
   * Exists only as a type. It makes `await task` a compile error, and lets a linter's
   * floating-promise rule find a forgotten `yield*`.
   */
  then?(
    this: never,
    onValue: (value: unknown) => never,
    onError: (error: unknown) => never,
  ): unknown;
}

/**
 * A task that `await` runs too: as a child of the task that awaits it, or outside any task as a
 * tree of its own. It is no `Promise`, since it starts only then, and it runs once. `_Hint` is
 * there for the compiler's errors to print.
 */
export interface AwaitableTask<T, _Hint = "await it, or make a Promise of it with run(task)">
  extends Pick<Promise<T>, "then" | "catch" | "finally"> {
  /** What `yield*` calls. */
  [Symbol.iterator](): Iterator<symbol, T, unknown>;
}

/** What a function may give to be a task. An async function gives the promise. */
export type TaskOrPromise<T> = Task<T> | PromiseLike<T>;

/**
 * A task, a future, or a function that is called when the work starts: async, or any other.
 *
 * A plain function that gives a future or a task has returned already. Declare it `async` if it
 * also starts a helper that a cancel should reach.
 */
export type Work<T> = Task<T> | (() => TaskOrPromise<T>);

/** The same as `Work`. The compiler's errors print `_Hint`. */
export type Input<T, _Hint> = Work<T>;

/** The hint for a promise, which has begun already, so that no cancel of its own could reach it. */
export type NoPromise = "pass a function, () => f(), and not its promise";

/** Any finite iterable. Naming arrays has the compiler point at the item that is wrong. */
export type List<T> = readonly T[] | Iterable<T>;

/** The value that work of type `W` gives. */
export type OutputOf<W> = W extends () => infer R ? OutputOfResult<R> : OutputOfResult<W>;

type OutputOfResult<R> = R extends Task<infer T> ? T : Awaited<R>;

/** A running task, as its executor sees it. */
export type Steps<T = unknown> = Iterator<symbol, T, unknown>;

/** A future or a combinator, which can give back an item that it has taken. */
export type Reversible = Partial<Pick<Future<unknown>, "prepareGiveBack" | "giveBack">>;

/** Lets go of work that will never start, such as a future that was listed when it was made. */
export function dropWork(work: Work<unknown> | undefined): void {
  if (typeof work !== "function") work?.[Symbol.iterator]?.().return?.();
}

/** How a function was declared. A plain one has no such name. */
export function kindOf(fn: object): string | undefined {
  return (fn as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
}

/** Whether `value` is a promise or the like, and not a future or a task, which are iterable. */
export function isPromise(value: unknown): value is PromiseLike<unknown> {
  if (value instanceof Promise) return true;
  return typeof value === "object" && typeof (value as PromiseLike<unknown>)?.then === "function" &&
    !(Symbol.iterator in value!);
}

/** Whether `value` is a task. Arrays and the like iterate too, but have no `throw` or `then`. */
export function isTask(value: unknown): value is Task<unknown> {
  if (typeof value !== "object" || value === null || !(Symbol.iterator in value)) return false;
  return "then" in value || "throw" in (value as Task<unknown>)[Symbol.iterator]();
}

/**
 * The cleanup entry that disposes `resource`, as `await using` would.
 * @throws {UsageError} if it is not disposable.
 */
export function disposerOf(resource: Partial<Disposable & AsyncDisposable>): () => unknown {
  const dispose = resource[Symbol.asyncDispose] ?? resource[Symbol.dispose];
  if (typeof dispose === "function") return () => dispose.call(resource);
  throw new UsageError(
    "use() needs a value with Symbol.dispose or Symbol.asyncDispose. If this is a future, put " +
      "`await` or `yield*` before it; otherwise clean up with defer().",
  );
}
