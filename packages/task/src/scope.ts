import {
  checkOptions,
  cleanupWait,
  type Future,
  OPENED,
  openingStamp,
  share,
  UsageError,
} from "@pendant/futures";
import { dispose } from "@pendant/futures/driver";
import type { TaskHandle } from "./handle.ts";
import { capture, outsideAsyncTask } from "./runtime/async-context.ts";
import { TASK_SETTINGS } from "./runtime/environment.ts";
import { runningNode, TaskNode } from "./runtime/node.ts";
import { Phase, Role } from "./runtime/tree.ts";
import { OwnedScope } from "./scopes/owned-scope.ts";
import { type ScopeOptions, ScopeSupervisor } from "./scopes/scope-supervisor.ts";
import { processState } from "./shutdown.ts";
import {
  type AwaitableTask,
  disposerOf,
  dropWork,
  type Task,
  type TaskOrPromise,
  type Work,
} from "./task.ts";

/** Settings of one child. */
export interface SpawnOptions {
  /** Its name in dumps and errors. By default, that of its function. */
  readonly name?: string;
  /** On a failure or a cancel, leave it to finish within the grace period. */
  readonly drain?: boolean;
}

const SCOPE_OPTIONS = ["onError", ...TASK_SETTINGS] as const;
const BODY_OPTIONS = [...SCOPE_OPTIONS, "self"] as const;

/**
 * Owns tasks and resources, and ends them in a fixed order. `scope(body)` makes one that ends
 * with its body; `new Scope()` makes one for an object to own, which ends at `join`.
 *
 * Give such a scope the object's members with `use`, and their cleanup runs with it. If it is
 * disposed by a scope that has failed, or by a task that is cancelled, it cancels its children
 * instead of letting them finish.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Scope, sleep } from "@pendant/task";
 *
 * class Poller implements AsyncDisposable {
 *   readonly #tasks = new Scope();
 *   readonly polling = this.#tasks.background(async () => {
 *     for (;;) await sleep(100);
 *   });
 *
 *   [Symbol.asyncDispose]() {
 *     return this.#tasks[Symbol.asyncDispose]();
 *   }
 * }
 *
 * const poller = new Poller();
 * await poller[Symbol.asyncDispose](); // or `await using`, or `s.use`
 * assert.ok(poller.polling.isFinished);
 * ```
 */
export class Scope implements AsyncDisposable {
  /** Which task made it. */
  declare readonly [OPENED]: number;
  declare private readonly supervisor: ScopeSupervisor;
  declare private readonly node: TaskNode;

  /**
   * Makes a scope for an object to own. Without `onError`, a child's failure ends the scope and is
   * thrown by `join`. If nobody is joining, it is an unhandled rejection too, unless the scope was
   * given straight to another's `use`: then that one fails at once.
   */
  constructor(options?: ScopeOptions) {
    // A body's scope arrives through the same parameter, so that the public signature stays plain.
    if (options instanceof BodyScope) this.supervisor = options;
    else {
      checkOptions(options, SCOPE_OPTIONS, "Scope");
      this.supervisor = new OwnedScope(options);
    }
    this[OPENED] = openingStamp();
    this.node = this.supervisor.node;
  }

  /** Aborts when the children are cancelled, and at the latest when the scope has closed. */
  get signal(): AbortSignal {
    return this.supervisor.signal;
  }

  /** How many spawned children have not ended. Background ones are not counted. */
  get remaining(): number {
    return this.node.spawnedCount;
  }

  /** Whether everything in it has ended, cleanup included. */
  get isClosed(): boolean {
    return this.node.isFinished;
  }

  /**
   * Starts a child that the scope waits for, with the caller's async context and task-locals. It
   * first runs after the caller's next suspension, and never if it is cancelled before that, so let
   * it open what it closes.
   * @throws {UsageError} if the scope has closed.
   */
  spawn<T>(work: Work<T>, options?: SpawnOptions): TaskHandle<T> {
    if (options !== undefined) checkOptions(options, ["name", "drain"], "spawn");
    return this.start(work, options?.drain ? Role.Drain : Role.Spawned, options?.name);
  }

  /**
   * Starts a child that is cancelled once the body and the spawned children have ended.
   * @throws {UsageError} if the scope has closed.
   */
  background<T>(work: Work<T>, options?: Pick<SpawnOptions, "name">): TaskHandle<T> {
    if (options !== undefined) checkOptions(options, ["name"], "background");
    return this.start(work, Role.Background, options?.name);
  }

  /**
   * Starts a child that its siblings depend on, such as the owner of a bus. It is cancelled only
   * when they have ended, in its turn among the `defer` and `use` entries. Its failure fails the
   * scope, even one with an `onError`.
   * @throws {UsageError} if the scope has closed.
   */
  service<T>(work: Work<T>, options?: Pick<SpawnOptions, "name">): TaskHandle<T> {
    checkOptions(options, ["name"], "service");
    return this.start(work, Role.Service, options?.name);
  }

  /**
   * Adds cleanup: a task, or a function that may give a task, a future or a promise. Entries run
   * last of all, newest first, one at a time, and a cancel does not cut them short.
   * @throws {UsageError} if the scope has closed.
   */
  defer(cleanup: Task<unknown> | (() => unknown)): void {
    if (this.isClosed) throw this.closedError("defer");
    this.node.defer(typeof cleanup === "function" ? cleanup : (): Task<unknown> => cleanup);
  }

  /**
   * Defers the disposal of `resource`, and gives it back: a task's form of `await using`.
   * @throws {UsageError} if it is not disposable, or the scope has closed, which disposes it now.
   */
  use<R extends Disposable | AsyncDisposable | null | undefined>(resource: R): R {
    if (resource === null || resource === undefined) return resource;
    const isDisposable = Symbol.dispose in Object(resource) ||
      Symbol.asyncDispose in Object(resource);
    if (this.isClosed && isDisposable) {
      void dispose(resource);
      throw this.closedError("defer");
    }
    this.node.defer(disposerOf(share(resource)));
    if (resource instanceof Scope && resource.supervisor instanceof OwnedScope) {
      resource.supervisor.setOwner(this.node);
    }
    return resource;
  }

  /** Cancels the children, present and future, but not the body or the services. */
  cancel(): void {
    this.supervisor.cancelChildren();
  }

  /**
   * Waits for the spawned children. For a scope made with `new` this is its end, as a body's
   * return would be: background children are cancelled, cleanup runs, and a failure is thrown.
   *
   * Cancel safety: dropping the future leaves the children running, and it can be joined again.
   */
  join(): Future<void> {
    return this.supervisor.join();
  }

  /**
   * The same as `join`. Given to another scope's `use`, it stops and fails together with that.
   * Under `await using`, it stops when the task is cancelled, or the process is ending.
   */
  [Symbol.asyncDispose](): PromiseLike<void> {
    if (this.supervisor instanceof OwnedScope) {
      const task = runningNode();
      if (task?.asyncCall !== undefined) this.supervisor.stopWith(task);
      else if (processState.isExiting && task === undefined) {
        this.node.cancel("the process is ending");
      }
    }
    return cleanupWait(this.join());
  }

  private start<T>(work: Work<T>, role: number, name: string | undefined): TaskHandle<T> {
    const { node } = this;
    if (node.phase >= Phase.Cleaning) {
      dropWork(work);
      throw this.closedError("spawn");
    }
    // A child has the settings of its scope, and the context and task-locals of this call.
    const spawner = runningNode();
    const locals = spawner?.env.locals;
    const env = locals === node.env.locals ? node.env : { ...node.env, locals };
    const child = new TaskNode<T>(work).attach(node, role, env);
    if (name !== undefined) child.label = name;
    child.snapshot = spawner === node ? capture() : outsideAsyncTask(capture);
    this.supervisor.added(child);
    child.wake();
    return child;
  }

  private closedError(action: string): UsageError {
    return new UsageError(
      `Cannot ${action} in a scope that has closed. Use a scope that outlives the work.`,
      this.node.failures && { cause: this.node.failures[0].error },
    );
  }
}

type Body<T> = (this: unknown, scope: Scope) => TaskOrPromise<T>;
type BodyOptions = ScopeOptions & { readonly self?: unknown };

class BodyScope extends ScopeSupervisor {
  begin(node: TaskNode): void {
    const self = (this.options as BodyOptions | undefined)?.self, body = node.body as Body<unknown>;
    node.run(self === undefined ? body : body.bind(self), new Scope(this as never));
  }
}

/**
 * Runs `body` with a scope, and ends only when everything in that scope has. In a method, pass
 * `{ self: this }` to keep `this` in the body.
 *
 * When the body returns, spawned children are waited for, then background ones cancelled. On a
 * failure or a cancel, the children are cancelled, newest first, and then the body, which does not
 * wait for them; `drain` children are left to finish. Cleanup entries run last. One error is thrown
 * as it is, and several as one flat `AggregateError`, first failure first.
 *
 * If the body itself throws, its own `finally` and `using` run before the children are cancelled.
 *
 * Cancel safety: if the body and every spawned child still finish, the value is given and the
 * cancel lands at the caller's next wait. Otherwise it is lost, or disposed if it is one of
 * Pendant's resources that the scope opened.
 * @throws {UsageError} if `body` is not a function.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { scope, sleep } from "@pendant/task";
 *
 * const steps: string[] = [];
 * await scope(async (s) => {
 *   s.defer(() => steps.push("cleanup"));
 *   s.spawn(async () => {
 *     await sleep(5);
 *     steps.push("child");
 *   });
 *   steps.push("body");
 * });
 * assert.deepEqual(steps, ["body", "child", "cleanup"]);
 * ```
 */
export function scope<T, This = void>(
  body: (this: This, scope: Scope) => TaskOrPromise<T>,
  options?: ScopeOptions & { readonly self?: This },
): AwaitableTask<T> {
  if (typeof body !== "function") {
    throw new UsageError("scope takes a function first: scope(async (s) => { ... }, options).");
  }
  checkOptions(options, BODY_OPTIONS, "scope");
  return new BodyScope(body, options).node;
}
