import type { Timer } from "@pendant/futures";
import { Deadline } from "../combinators/with-timeout.ts";
import { CancelledError } from "../errors.ts";
import { run } from "../run.ts";
import { callLater } from "../runtime/cancellation.ts";
import type { TaskSettings } from "../runtime/environment.ts";
import { TaskNode } from "../runtime/node.ts";

export const CLIENT_GONE = "its client has gone";

/** The task of one request. Its deadline holds only until its response has begun. */
export class RequestTask extends Deadline {
  /** Whether the head of the response is settled. */
  hasBegun: () => boolean = () => false;
  /** Whether the whole response has been handed over. */
  isFinished = false;
  /** Called when it is cancelled, before its handler learns of that. */
  onStop: (() => void) | undefined = undefined;
  private readonly node = new TaskNode<void>(undefined, this);
  private readonly answered = Promise.withResolvers<void>();
  private windowTimer: Timer | undefined = undefined;
  private readonly live: Set<RequestTask>;
  private readonly settings: TaskSettings;
  /** Settles when the task has ended, cleanup included. */
  ended: Promise<void> | undefined = undefined;

  /** It is in `live` while it runs. */
  constructor(timeout: number, live: Set<RequestTask>, settings: TaskSettings) {
    super(timeout, undefined);
    this.live = live;
    this.settings = settings;
  }

  /** Runs `work`, and prints its failure. */
  run(work: () => Promise<void>): Promise<void> {
    this.live.add(this);
    this.node.body = work;
    this.node.label = "request";
    return this.ended = run(this.node, this.settings).catch((error) => {
      const isOwnCancel = error instanceof CancelledError && this.node.failures === undefined;
      if (!isOwnCancel) console.error("A request failed:", error);
    }).finally(() => this.live.delete(this));
  }

  /** Whether it has been cancelled, or has passed its deadline. */
  get isStopping(): boolean {
    return this.node.cancellation !== undefined;
  }

  cancel(cause: string): void {
    this.node.cancel(cause);
  }

  /** A framework takes a cancel for a failure, and so answers 500 where the deadline has passed. */
  statusFor(status: number): number {
    return status === 500 && super.timeLeft(this.node) <= 0 ? 504 : status;
  }

  /** Says that the whole response has been handed over. */
  finish(): void {
    this.isFinished = true;
    this.answered.resolve();
  }

  /**
   * Resolves at `finish`, or one cleanup window after a cancel. It is a plain promise, since a wait
   * of Pendant's would take the cancel that is meant for the handler's next wait.
   */
  get finished(): Promise<void> {
    return this.answered.promise;
  }

  override timeLeft(node: TaskNode): number {
    return this.hasBegun() ? Infinity : super.timeLeft(node);
  }

  override waiting(node: TaskNode): void {
    if (!this.hasBegun()) super.waiting(node);
  }

  stopping({ clock, env }: TaskNode): void {
    this.windowTimer = callLater(clock, env.cleanupWindow, () => this.finish());
    this.onStop?.();
  }

  override closed(node: TaskNode): void {
    const { failures } = node;
    this.windowTimer?.cancel();
    super.closed(node);
    // The client is told of the timeout, so only what went wrong besides is worth printing.
    node.failures = failures;
  }
}
