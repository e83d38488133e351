import { type Context, FutureCore, PENDING, type Poll } from "@pendant/futures";
import { ACCEPTED, FLUSHED, type FlushResult, type WriteResult } from "../results.ts";
import { Timed } from "../timed.ts";
import type { Output, Request } from "./output.ts";

/** A request that takes its place in an output's order at its call. */
abstract class Queued<T> extends Timed<T, Output> implements Request {
  target = 0;
  protected readonly place: FutureCore<Request> = new FutureCore<Request>(this);
  /** Whether a task has polled it, and is not doing so now. */
  protected isSuspended = false;

  override get isUnused(): boolean {
    return false;
  }

  abstract tryProceed(): boolean;

  /** What it gives once `place` is ready. */
  protected abstract result(): T;

  /** Joins the requests, unless the output takes no more, in which case polling will throw. */
  start(): this {
    if (this.stream.state === "open") this.stream.requests.push(this.place);
    this.stream.advance();
    return this;
  }

  protected advance(cx: Context): Poll<T> {
    const { stream, place } = this;
    this.isSuspended = false;
    place.clear();
    stream.advanceFor(cx);
    this.isSuspended = true;
    if (place.isReady) return this.result();
    if (place.list === undefined) throw stream.refusal();
    place.store(cx, this instanceof Flush ? "a writer to flush" : "room in a writer");
    return PENDING;
  }

  protected withdraw(): void {
    const wasFirst = this.stream.requests.first === this.place;
    this.place.reset();
    if (wasFirst) this.stream.advance();
  }
}

/** Waits for room for `length` bytes, and then calls `commit`, which queues them. */
export class QueuedWrite extends Queued<WriteResult> {
  private readonly length: number;
  private readonly commit: () => void;
  /** What it adds to the output's `waitingBytes` while it waits. */
  private cost: number;

  constructor(output: Output, timeout: number, length: number, cost: number, commit: () => void) {
    super(output, timeout);
    this.length = length;
    this.commit = commit;
    output.waitingBytes += this.cost = cost;
  }

  tryProceed(): boolean {
    if (!this.stream.hasRoomFor(this.length)) return false;
    // A task that is waiting may yet be cancelled, so its bytes go in only when it polls.
    if (this.isSuspended) {
      this.place.wake();
      return false;
    }
    this.place.unlist();
    this.place.isReady = true;
    this.commit();
    this.releaseCost();
    return true;
  }

  protected result(): WriteResult {
    if (this.stream.state === "failed") throw this.stream.refusal();
    return ACCEPTED;
  }

  protected override withdraw(): void {
    this.releaseCost();
    super.withdraw();
  }

  private releaseCost(): void {
    this.stream.waitingBytes -= this.cost;
    this.cost = 0;
  }
}

/** Waits for the writes called before it, and then for the sink. */
export class Flush extends Queued<FlushResult> {
  tryProceed(): boolean {
    const { stream, place } = this;
    this.target = stream.sent + stream.queue.size;
    place.unlist();
    stream.flushes.push(place);
    return true;
  }

  protected result(): FlushResult {
    return FLUSHED;
  }

  protected override withdraw(): void {
    super.withdraw();
    this.stream.noteFlushWithdrawn();
  }
}
