import {
  type Future,
  FutureList,
  Notification,
  OPENED,
  openingStamp,
  PENDING,
  reportLateError,
  share,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { passOn, resourcesIn } from "@pendant/futures/driver";
import { channel, type Receiver, type Sender } from "@pendant/sync";
import { CancelledError } from "../errors.ts";
import { runningNode, type TaskNode } from "../runtime/node.ts";
import { Scope, scope as nest } from "../scope.ts";
import type { Task } from "../task.ts";
import { BUFFERED, FeedReceiver } from "./feed-receiver.ts";
import type { TaskSequence } from "./sequence.ts";
import { withRelease } from "./with-release.ts";

/** What makes one kind of sequence differ from the next. */
export interface Producer {
  /** The task's name in dumps and errors. */
  readonly name: string;
  /** Sends the items. The sequence ends or fails as this does. */
  run?(): Task<void>;
  /** Lets go of the inputs, whether or not `run` was called. It may be called twice. */
  release?(): void;
}

/** @throws {UsageError} unless `scope` is one. */
export function checkScope(caller: string, scope: Scope): void {
  if (scope instanceof Scope) return;
  throw new UsageError(`${caller} needs the scope that will own it first: ${caller}(s, ...).`);
}

/**
 * The one mechanism under every sequence: a channel, and a background task that fills it. That task
 * stays until the last item or the failure has been received, so that its scope can deal with
 * whatever is not.
 */
export class Feed<T> {
  readonly sender: Sender<T>;
  private readonly stoppers = new FutureList();
  private readonly firstEnd: Receiver<T>;
  private readonly openEnds = new Set<Receiver<T>>();
  private producer!: Producer;
  private task: TaskNode | undefined = undefined;
  private scope: TaskNode | undefined = undefined;
  private hasEnded = false;
  private isReleased = false;
  private wasCutShort = false;
  private unthrownFailure: unknown = undefined;

  constructor(capacity: number) {
    const { sender, receiver } = channel<T>(capacity);
    this.sender = sender;
    this.firstEnd = receiver;
  }

  start(scope: Scope, producer: Producer): TaskSequence<T> {
    this.producer = producer;
    const work = withRelease(() => this.supervise(), () => this.release());
    this.task = scope.background(work, { name: `sequence of ${producer.name}` }) as TaskNode<void>;
    this.scope = this.task.parent;
    return this.adopt(this.firstEnd);
  }

  /** Closes `receiver` and, if that cancels the task, waits for it and takes its failure. */
  stop(receiver: Receiver<T>): Future<void> {
    let isWaiting = false;
    return waitUntil({
      waiters: this.stoppers,
      reason: "a sequence to stop",
      check: () => {
        receiver.close();
        if (this.task!.isCancelled && !this.isReleased) return isWaiting = true, PENDING;
        const failure = isWaiting ? this.takeFailure() : undefined;
        if (failure !== undefined) throw failure;
      },
      left: () => {
        // A failure that was left for this call would otherwise vanish with it.
        const failure = isWaiting && this.isReleased ? this.takeFailure() : undefined;
        if (failure === undefined) return;
        if (this.scope!.isFinished) reportLateError(failure);
        else this.scope!.fail(failure);
      },
    });
  }

  /** Takes on the resources in `item` that the running task has opened, and gives `item` back. */
  own<Item>(item: Item): Item {
    if (resourcesIn(item).length === 0) return item;
    passOn(item, openingStamp(), BUFFERED);
    for (const each of resourcesIn(item)) if (each[OPENED] !== BUFFERED) share(each);
    return item;
  }

  end(): void {
    this.finish(undefined);
  }

  /** Ends the sequence with `error`, which its receivers throw after the last item. */
  fail(error: unknown): void {
    this.finish(error ?? new Error(`Task "${this.producer.name}" threw ${error}`));
  }

  /** Gives the public face of one of the channel's receivers. */
  adopt(end: Receiver<T>, isOpen = true): TaskSequence<T> {
    if (isOpen) this.openEnds.add(end);
    return new FeedReceiver(this, end, isOpen);
  }

  /** Closes one receiver. The producer is cancelled with the last, or at once if `isForAll`. */
  close(end: Receiver<T>, isForAll: boolean): void {
    this.openEnds.delete(end);
    end.close();
    if (isForAll || this.openEnds.size === 0) this.task!.cancel();
  }

  /** Told that a receiver has taken items. */
  taken(): void {
    if (this.hasEnded && this.isDrained) this.task!.cancel();
  }

  /** Told that a receiver is throwing the failure, which the scope then need not. */
  failureThrown(): void {
    this.unthrownFailure = undefined;
    this.taken();
  }

  /**
   * Told that an open receiver has found no more items. Inside the scope a cancelled producer is
   * no surprise, and a `drain` child must be able to finish.
   * @throws {CancelledError} outside it, where that would pass for the sequence's real end.
   */
  checkEnd(): void {
    if (!this.wasCutShort) return;
    for (let task = runningNode(); task !== undefined; task = task.parent) {
      if (task === this.scope) return;
    }
    throw new CancelledError(this.producer.name);
  }

  private takeFailure(): unknown {
    const failure = this.unthrownFailure;
    this.unthrownFailure = undefined;
    return failure;
  }

  private get isDrained(): boolean {
    return this.firstEnd.size === 0 && this.unthrownFailure === undefined;
  }

  private *supervise(): Task<void> {
    // As a child, so that `onError` also hears what its cleanup throws after a cancel.
    if (this.producer.run !== undefined) {
      yield* nest(function* (s) {
        s.spawn(this.produce(), { name: this.producer.name });
        yield* s.join();
      }, { self: this, onError: (error) => this.fail(error) });
    }
    // Only a cancel ends this wait.
    yield* new Notification({ reason: this.hasEnded ? "its receiver" : "events" }).wait();
  }

  private *produce(): Task<void> {
    yield* this.producer.run!();
    this.end();
  }

  private finish(failure: unknown): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.unthrownFailure = failure;
    this.sender.close(failure);
    this.producer.release?.();
    this.taken();
  }

  private release(): void {
    this.isReleased = true;
    this.wasCutShort = !this.hasEnded;
    this.sender.close();
    // Until the scope's cleanup, a `drain` child may still want them.
    if (this.firstEnd.size > 0) this.scope!.defer(() => this.discardBuffered());
    this.producer.release?.();
    if (this.stoppers.isEmpty && this.unthrownFailure !== undefined) throw this.takeFailure();
    this.stoppers.resolveAll();
  }

  private discardBuffered(): void {
    if (this.firstEnd.size === 0) return;
    this.wasCutShort = true;
    for (const end of this.openEnds) end.close();
  }
}
