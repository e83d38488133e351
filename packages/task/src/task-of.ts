import { ambient } from "@pendant/futures/driver";
import { checkCancellable, isGenerator } from "./runtime/chain.ts";
import { observers } from "./runtime/environment.ts";
import { type Supervisor, TaskNode } from "./runtime/node.ts";
import { Phase, Role } from "./runtime/tree.ts";
import { isPromise, isTask, kindOf, type Steps, type Task, type TaskOrPromise } from "./task.ts";

const [CALL, ANY_CALL] = [{ isCall: true }, { isCall: "any" }] as const;

/**
 * Calls `fn` for the running generator, which must wait at once for any task that this gives. Only
 * a promise needs the node that the call is made in, so anything else is given as it is.
 */
function callInline<A>(fn: (argument: A) => unknown, argument: A, kind: Supervisor): unknown {
  const parent = ambient.cx;
  if (!(parent instanceof TaskNode) || parent.cancellation !== undefined) {
    return new TaskNode(() => fn(argument), kind);
  }
  const node = parent.nested = new TaskNode(undefined, kind).attach(parent, Role.Inline);
  const { id } = node;
  let result: unknown;
  node.phase = Phase.Running;
  // What the call opens is the generator's.
  node.id = parent.id;
  try {
    result = node.callFunction(fn, argument);
  } finally {
    node.id = id;
    if (!isPromise(result)) leave(parent, node);
  }
  if (isPromise(result)) {
    node.endWith(result);
    observers.onAsyncResume?.(node);
    // `yield*` gives it its role again, and finds it nested already.
    node.role = Role.Unstarted;
    return node;
  }
  return kind === ANY_CALL && !isTask(result) ? result : taskAfterCall(result, node);
}

/** The task for `result`, which a plain function has given in a call by `caller`. */
export function taskAfterCall<T>(result: unknown, caller: TaskNode): Task<T> {
  const { controller } = caller;
  const isUsable = isGenerator(result) || isTask(result) && "then" in result;
  if (isUsable && controller === undefined) return result as Task<T>;
  // A node aborts the signal that the call has taken, and says what is wrong with a bad result.
  caller.controller = undefined;
  return Object.assign(new TaskNode<T>(() => result, CALL), { controller });
}

function leave(parent: TaskNode, node: TaskNode): void {
  if (node.asyncCall !== undefined) node.endCall();
  parent.nested = undefined;
  // The call may have cancelled its own task, which must then stop at its next wait.
  if (parent.cancellation !== undefined) ambient.fuel = 0, parent.wake();
}

/** The task of one call of `fn`, which must give a task, a future or a promise. */
export function taskOf<T, A, B>(fn: (a: A, b: B) => TaskOrPromise<T>, a?: A, b?: B): Task<T> {
  if (kindOf(fn) === "GeneratorFunction") return checkCancellable(fn(a!, b!) as Task<T> & Steps<T>);
  return callInline(() => fn(a!, b!), undefined, CALL) as Task<T>;
}

ambient.callAsTask = (fn, argument) =>
  kindOf(fn) === "GeneratorFunction" ? fn(argument) : callInline(fn, argument, ANY_CALL);

/** Gives `then`, `catch` and `finally` to the tasks that a class makes. */
export function makeAwaitable({ prototype }: { prototype: object }): void {
  void Object.assign(prototype, {
    then(this: object, onValue: never, onError: never): Promise<unknown> {
      return new TaskNode(this).then(onValue, onError);
    },
    catch: TaskNode.prototype.catch,
    finally: TaskNode.prototype.finally,
  });
}
