import { checkDelay, checkInteger, checkOptions, type Clock, type Context } from "@pendant/futures";
import { Future, PENDING, type Poll, runningTask, systemClock, Timer } from "@pendant/futures";
import { UsageError, Waker } from "@pendant/futures";
import { Permits, type Ticket } from "../gate.ts";

const REASON = "a rate limiter";

/** The rate of a `RateLimiter`. */
export interface RateLimiterOptions {
  /** How many tokens it gains in each period. */
  readonly tokens: number;
  /** The period, in milliseconds. */
  readonly per: number;
  /** How many tokens it can hold, and starts with. 1 by default. */
  readonly burst?: number;
  /** By default, the clock of the task that asks. */
  readonly clock?: Clock;
}

class Bucket {
  /** Only the waiter that holds this watches the clock. */
  readonly turn = new Permits(1);
  /** Wakes that waiter when tokens come back. */
  readonly refunded = new Waker();
  private readonly rate: RateLimiterOptions;
  private readonly burst: number;
  /** How many tokens it held when `clock` read `time`. */
  private level: number;
  private time = 0;
  private clock: Clock | undefined = undefined;

  constructor(rate: RateLimiterOptions, burst: number) {
    this.rate = rate;
    this.level = this.burst = burst;
  }

  /** The clock for `task`. Readings of two clocks cannot be compared, so a change adds no tokens. */
  clockFor(task: Context | undefined): Clock {
    const clock = this.rate.clock ?? task?.clock ?? systemClock;
    if (clock !== this.clock) this.time = clock.now();
    return this.clock = clock;
  }

  /** When it will hold `count` tokens. */
  readyAt(count: number): number {
    return this.time + (count - this.level) * this.rate.per / this.rate.tokens;
  }

  tryTake(count: number, now: number): boolean {
    if (now < this.readyAt(count)) return false;
    const gained = (now - this.time) * this.rate.tokens / this.rate.per;
    this.level = Math.min(this.burst, this.level + gained) - count;
    this.time = now;
    return true;
  }

  refund(count: number): void {
    this.level = Math.min(this.burst, this.level + count);
    this.refunded.wake();
  }
}

class TakeTokens extends Future<void> {
  private readonly bucket: Bucket;
  private readonly count: number;
  private ticket: Ticket | undefined = undefined;
  private timer: Timer | undefined = undefined;
  private hasTurn = false;
  private hasTokens = false;

  constructor(bucket: Bucket, count: number) {
    super();
    this.bucket = bucket;
    this.count = count;
  }

  protected poll(cx: Context): Poll<void> {
    const { bucket, count } = this;
    this.hasTurn ||= (this.ticket = bucket.turn.poll(this.ticket, 1, cx, REASON)) === undefined;
    if (!this.hasTurn) return PENDING;
    const clock = bucket.clockFor(cx);
    while (!bucket.tryTake(count, clock.now())) {
      this.timer?.cancel();
      this.timer = Timer.at(clock, bucket.readyAt(count));
      if (!this.timer.expired(cx, REASON)) return bucket.refunded.store(cx, "tokens"), PENDING;
    }
    this.hasTokens = true;
    this.abandon();
  }

  override giveBack(): boolean {
    if (this.hasTokens) this.bucket.refund(this.count);
    return this.hasTokens = false;
  }

  protected override abandon(): void {
    const { turn, refunded } = this.bucket;
    if (!this.hasTurn) return turn.withdraw(this.ticket);
    this.timer?.cancel();
    refunded.clear();
    turn.release(1);
  }
}

/**
 * Limits how often something is done: a bucket that gains tokens evenly, up to its `burst`. Waits
 * are first come, first served.
 *
 * Each method throws `UsageError` unless `count` is a whole number from 1 to the burst.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { RateLimiter } from "@pendant/sync";
 * const alarms = new RateLimiter({ tokens: 1, per: 60_000 });
 * await alarms.acquire();
 * assert.equal(alarms.tryAcquire(), false);
 * ```
 */
export class RateLimiter {
  /** How many tokens it can hold. */
  readonly burst: number;
  readonly #bucket: Bucket;

  /** @throws {UsageError} unless `tokens` and `burst` are whole and `per` finite, all above 0. */
  constructor(options: RateLimiterOptions) {
    checkOptions(options, ["tokens", "per", "burst", "clock"], "RateLimiter");
    const { tokens, per, burst = 1, clock } = { ...options };
    checkInteger(tokens, "A RateLimiter's `tokens`", 1);
    if (!(checkDelay(per, "A RateLimiter's `per`") > 0 && per < Infinity)) {
      throw new UsageError(`A RateLimiter's \`per\` must be above 0 and finite, not ${per}.`);
    }
    this.burst = checkInteger(burst, "A RateLimiter's `burst`", 1);
    this.#bucket = new Bucket({ tokens, per, clock }, burst);
  }

  /**
   * Waits for `count` tokens, and takes them all at once.
   *
   * Cancel safety: a dropped wait takes none, and `all` and `join` return those that they abandon.
   */
  acquire(count = 1): Future<void> {
    return new TakeTokens(this.#bucket, this.#checked(count));
  }

  /** Takes `count` tokens if they are there and nobody is waiting, and says whether it did. */
  tryAcquire(count = 1): boolean {
    const bucket = this.#bucket;
    this.#checked(count);
    return bucket.turn.available > 0 && bucket.tryTake(count, bucket.clockFor(runningTask()).now());
  }

  #checked(count: number): number {
    return checkInteger(count, "The number of tokens, which `burst` limits,", 1, this.burst);
  }
}
