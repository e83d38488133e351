import { ambient } from "@pendant/futures/driver";
import { checkCancellable } from "./runtime/chain.ts";
import { TaskNode } from "./runtime/node.ts";
import { kindOf, type Steps, type Task, type TaskOrPromise } from "./task.ts";

const [CALL, ANY_CALL] = [{ isCall: true }, { isCall: "any" }] as const;

/** The task of one call of `fn`, which must give a task, a future or a promise. */
export function taskOf<T, A, B>(fn: (a: A, b: B) => TaskOrPromise<T>, a?: A, b?: B): Task<T> {
  if (kindOf(fn) !== "GeneratorFunction") return new TaskNode<T>(() => fn(a!, b!), CALL);
  return checkCancellable(fn(a!, b!) as Task<T> & Steps<T>);
}

ambient.callAsTask = (fn, argument) =>
  kindOf(fn) === "GeneratorFunction" ? fn(argument) : new TaskNode(() => fn(argument), ANY_CALL);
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
