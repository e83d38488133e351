import { ambient } from "@pendant/futures/driver";
import { runningNode, type TaskNode } from "../runtime/node.ts";
import { observers } from "../runtime/environment.ts";
import type { Ledger } from "./ledger.ts";

/** One running simulation, as the environment of its tasks holds it. */
export interface Observer {
  readonly ledger: Ledger;
  readonly random: () => number;
}

const running = new Set<object | undefined>();
let realRandom = Math.random;

function observerOf(task: TaskNode | undefined = runningNode()): Observer | undefined {
  if (running.has(task?.env?.simulation)) return task!.env.simulation as Observer;
}

/** Tells `observer` what its tasks do, and gives them its `random`. Gives the function that ends this. */
export function observe(observer: Observer): () => void {
  if (running.size === 0) {
    realRandom = Math.random;
    Math.random = () => (observerOf()?.random ?? realRandom)();
    ambient.onFuture = (future) => observerOf()?.ledger.onFuture(future);
    observers.onOwnedScope = (scope: TaskNode) => observerOf()?.ledger.onOwnedScope(scope);
    observers.onAsyncResume = (task: TaskNode) => observerOf(task)?.ledger.onAsyncResume(task);
    observers.onRealWait = (task: TaskNode, wait) => observerOf(task)?.ledger.realWaits.add(wait);
  }
  running.add(observer);
  return () => {
    running.delete(observer);
    if (running.size > 0) return;
    Math.random = realRandom;
    ambient.onFuture = undefined;
    observers.onOwnedScope = observers.onAsyncResume = observers.onRealWait = undefined;
  };
}
