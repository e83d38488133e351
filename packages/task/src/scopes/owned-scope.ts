import type { Context, Future } from "@pendant/futures";
import { capture, outsideAsyncTask } from "../runtime/async-context.ts";
import { Cancellation } from "../runtime/cancellation.ts";
import { observers } from "../runtime/environment.ts";
import { runningNode, TaskNode } from "../runtime/node.ts";
import { Phase, Role } from "../runtime/tree.ts";
import { type ScopeOptions, ScopeSupervisor } from "./scope-supervisor.ts";

/** Looks after `new Scope()`. Its owner's `join` takes the place of the end of a body. */
export class OwnedScope extends ScopeSupervisor {
  /** The failure, as a promise, so that the host reports it unless someone joins in time. */
  private unclaimed: Promise<never> | undefined = undefined;
  private isReported = false;
  private joinCount = 0;
  /** The scope that was given it with `use`. */
  private owner: TaskNode | undefined = undefined;

  constructor(options: ScopeOptions | undefined) {
    super(undefined, options);
    this.node.attach(undefined, Role.Owned, runningNode()?.env).unlink();
    this.node.phase = Phase.Running;
    this.node.snapshot = outsideAsyncTask(capture);
    observers.onOwnedScope?.(this.node);
  }

  /** From now on a failure ends `owner` too, which reports it. */
  setOwner(owner: TaskNode): void {
    this.owner = owner;
    this.unclaimed?.catch(() => {});
    this.tellOwner();
  }

  /** Has it stop when `task` does, or now if that has. */
  stopWith(task: TaskNode): void {
    if (task.cancellation !== undefined) return this.node.cancelWith(task.cancellation);
    for (let at: TaskNode | undefined = task; at !== undefined; at = at.parent) {
      if (at === this.node) return;
    }
    if (!this.node.isFinished && this.node.parent !== task) this.node.moveTo(task);
  }

  override added(child: TaskNode): void {
    this.node.link();
    super.added(child);
  }

  override stopping(node: TaskNode): void {
    super.stopping(node);
    this.endBody();
    this.tellOwner();
  }

  override childEnded(node: TaskNode, child: TaskNode): void {
    super.childEnded(node, child);
    // With no tasks, nothing but its owner keeps it alive.
    if (node.newest === undefined && node.parent === undefined) node.unlink();
  }

  joined(node: TaskNode): void {
    node.link();
  }

  override join(): Future<void> {
    this.joinCount++;
    return super.join();
  }

  protected override pollJoin({ task }: Context): boolean {
    const { node } = this;
    let joiner = task instanceof TaskNode ? task : undefined;
    while (joiner !== undefined && joiner.role !== Role.Cleanup) joiner = joiner.parent;
    if (joiner?.parent !== undefined) this.stopWith(joiner.parent);
    this.endBody();
    if (!node.isFinished) return false;
    if (node.failures === undefined) return true;
    this.isReported = true;
    this.unclaimed?.catch(() => {});
    throw node.error;
  }

  protected override joinAbandoned(): void {
    const { node } = this;
    if (--this.joinCount === 0 && node.phase === Phase.Joining && !node.cancellation) {
      node.phase = Phase.Running;
    }
    this.reportIfUnclaimed();
  }

  override closed(node: TaskNode): void {
    this.reportIfUnclaimed();
    super.closed(node);
  }

  private endBody(): void {
    const { node } = this;
    if (node.phase !== Phase.Running) return;
    node.endBody(undefined);
    // With nothing to run, it needs no turn from its executor.
    if (node.newest === undefined && node.cleanups === undefined) node.step(0, false);
    else node.wake();
  }

  private tellOwner(): void {
    const { owner, node: { failures } } = this;
    // Once the owner is cleaning up, its `join` is about to throw the failure.
    if (owner === undefined || failures === undefined || owner.phase >= Phase.Cleaning) return;
    // That will be a failure of cleanup, and this must be of the same kind to be merged with it.
    for (const { error } of failures) owner.addFailure(error, true);
    owner.stop(new Cancellation(failures[0].error));
  }

  private reportIfUnclaimed(): void {
    const { failures, isFinished } = this.node;
    if (!isFinished || failures === undefined || this.joinCount > 0 || this.isReported) return;
    if (this.owner?.isFinished === false) return;
    this.isReported = true;
    this.unclaimed = Promise.reject(this.node.error);
  }
}
