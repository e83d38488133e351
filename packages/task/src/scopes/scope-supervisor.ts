import { type Context, type Future, FutureList, PENDING, waitUntil } from "@pendant/futures";
import { Cancellation } from "../runtime/cancellation.ts";
import { type Environment, type TaskSettings, withSettings } from "../runtime/environment.ts";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { childrenOf, Role } from "../runtime/tree.ts";

/** Which child has failed. */
export interface FailedTask {
  /** Its name, as in dumps. */
  readonly name: string;
}

/** Settings of a scope. Its tasks inherit those that are `TaskSettings`. */
export interface ScopeOptions extends TaskSettings {
  /**
   * Takes each child's failure, so that its siblings carry on. Without it, the first failure
   * ends the scope. If it throws, the scope fails with that error.
   */
  readonly onError?: (error: unknown, task: FailedTask) => void;
}

/** Looks after a task that users add to: it has a signal, a `join` and perhaps an error handler. */
export class ScopeSupervisor implements Supervisor {
  readonly node: TaskNode<never>;
  /** Set by `cancelChildren`, for those that come later. */
  private dismissal: Cancellation | undefined = undefined;
  private joiners: FutureList | undefined = undefined;
  private controller: AbortController | undefined = undefined;
  protected readonly options: ScopeOptions | undefined;

  constructor(work: unknown, options: ScopeOptions | undefined) {
    this.node = new TaskNode(work, this);
    this.node.label = undefined;
    this.options = options;
  }

  environment(outer: Environment): Environment {
    return withSettings(outer, this.options);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.dismissal || this.node.cancellation || this.node.isFinished) this.controller.abort();
    return this.controller.signal;
  }

  /** The future of `Scope.join`. */
  join(): Future<void> {
    return waitUntil({
      waiters: this.joiners ??= new FutureList(),
      reason: "the children of a scope",
      check: (_, cx) => this.pollJoin(cx) ? undefined : PENDING,
      left: (_, hasResult) => hasResult || this.joinAbandoned(),
    });
  }

  /** Whether a `join` is over. It may throw the scope's failure instead. */
  protected pollJoin(_joiner: Context): boolean {
    return this.node.spawnedCount === 0;
  }

  /** Called when a `join` is dropped, or has thrown. */
  protected joinAbandoned(): void {}

  /** Cancels the children, newest first, and leaves the body running. */
  cancelChildren(): void {
    this.dismissal ??= new Cancellation("its scope cancelled its children");
    for (const child of childrenOf(this.node).reverse()) this.added(child);
    this.controller?.abort();
  }

  /** Called with each new child. */
  added(child: TaskNode): void {
    if (this.dismissal === undefined) return;
    if (child.role === Role.Drain) child.limit("draining");
    else if (child.role === Role.Spawned || child.role === Role.Background) {
      child.cancelWith(this.dismissal);
    }
  }

  stopping(_node: TaskNode): void {
    this.controller?.abort();
  }

  childEnded(node: TaskNode, child: TaskNode): void {
    const onError = this.options?.onError;
    if (node.spawnedCount === 0) this.joiners?.resolveAll();
    if (onError === undefined || child.failures === undefined) return node.failWith(child);
    try {
      onError(child.error, { name: child.description });
    } catch (error) {
      node.fail(error);
    }
  }

  closed(_node: TaskNode): void {
    this.joiners?.resolveAll();
    this.controller?.abort();
  }
}
