import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { Deadline, type Progress } from "./deadline.ts";
import { TIMEOUT, type Timeout } from "./results.ts";

/** A stream operation with one deadline, which starts when it first has to wait. */
export abstract class Timed<T, Stream extends Progress> extends Future<T | Timeout> {
  declare protected readonly stream: Stream;
  declare protected readonly timeout: number;
  declare private timer: Deadline | undefined;

  constructor(stream: Stream, timeout: number) {
    super();
    this.stream = stream;
    this.timeout = timeout;
    this.timer = undefined;
  }

  /** Like `poll`, with no regard to the deadline. */
  protected abstract advance(cx: Context): Poll<T>;

  /** Stops waiting, however the operation ended. It may never have begun to. */
  protected abstract withdraw(): void;

  protected catchUpTime(): number {
    return this.stream.catchUpTime;
  }

  protected poll(cx: Context): Poll<T | Timeout> {
    const value = this.advance(cx);
    if (isPending(value)) return this.wait(cx);
    this.abandon();
    return value;
  }

  /** Gives `PENDING` until the deadline, and then withdraws. */
  protected wait(cx: Context): Poll<Timeout> {
    if (this.timeout === Infinity) return PENDING;
    if (this.timeout > 0) {
      this.timer ??= new Deadline(cx.clock, this.timeout);
      if (!this.timer.expired(cx, "a timeout", this.stream, this.catchUpTime())) return PENDING;
    }
    this.abandon();
    return TIMEOUT;
  }

  protected override abandon(): void {
    this.timer?.cancel();
    this.withdraw();
  }
}
