import { CallbackContext, type Context, type Future, PENDING, type Poll } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { FINISHED, type Finished, type Line, line, type ReadResult, TIMEOUT } from "../results.ts";
import { Timed } from "../timed.ts";
import type { Input } from "./input.ts";
import { takeLine } from "./lines.ts";
import type { LineRules } from "../options.ts";

/** One kind of read. It consumes and gives its result, or gives `undefined` to get more bytes. */
export type Take<D, Argument> = (input: Input, argument: Argument) => D | undefined;

/** The context of the calls that never wait. */
export const tryContext: Context = new CallbackContext("a call that does not wait");
/** The same for `tryReceive`, which a real wait may follow: its read has not timed out. */
export const probeContext: Context = new CallbackContext("tryReceive");

/**
 * Every kind of read. It consumes nothing until the poll that gives its result, which is why a
 * timeout or a cancel cannot lose anything.
 */
export class Read<D, Argument = unknown> extends Timed<D | Finished, Input> {
  declare private readonly take: Take<D, never>;
  declare private readonly argument: unknown;
  /** Puts back what the latest poll consumed. It is set only where that may be asked for. */
  declare private undo: (() => boolean) | undefined;

  constructor(input: Input, timeout: number, take: Take<D, Argument>, argument: Argument) {
    super(input, timeout);
    this.take = take;
    this.argument = argument;
    this.undo = undefined;
  }

  override pend(cx: Context): Poll<ReadResult<D>> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, ReadResult<D>> {
    return this.inlineNext();
  }

  /** A new read of the same kind. */
  repeat(): Read<D> {
    return new Read(this.stream, this.timeout, this.take, this.argument as never);
  }

  /** For a `readLine`, takes a line that is decoded already. No read is waiting if there is one. */
  takeDecoded(): D | undefined {
    const { window } = this.stream;
    if (!window.isOpen || this.take !== takeLine as Take<Line | D, never>) return undefined;
    return window.serves(this.argument as LineRules) ? line(window.next(), false) as D : undefined;
  }

  override prepareGiveBack(): void {
    this.undo = () => false;
  }

  override giveBack(): boolean {
    return this.isComplete && this.undo?.() === true;
  }

  protected override poll(cx: Context): Poll<ReadResult<D>> {
    return this.undo === undefined ? this.pollRead(cx) : this.pollAndRecord(cx);
  }

  private pollAndRecord(cx: Context): Poll<ReadResult<D>> {
    let result: Poll<ReadResult<D>> = PENDING;
    this.undo = this.stream.record(() => result = this.pollRead(cx));
    return result;
  }

  private pollRead(cx: Context): Poll<ReadResult<D>> {
    const decoded = this.takeDecoded();
    if (decoded !== undefined) return decoded;
    const value = this.advance(cx);
    if (isPending(value)) return this.wait(cx);
    if (this.stream.activeRead === this) this.abandon();
    return value;
  }

  protected advance(cx: Context): Poll<D | Finished> {
    const input = this.stream;
    input.beginRead(this);
    do {
      const result = input.awaitsLf ? undefined : this.take(input, this.argument as never);
      if (result !== undefined) return result;
      if (input.hasEnded) return ending(input);
    } while (input.fill(cx));
    input.activeRead = this;
    return PENDING;
  }

  protected withdraw(): void {
    this.stream.endRead(this);
  }
}

/** Gives the read's result if it can be had at once, and otherwise a timeout. */
export function tryNow<D>(read: Future<ReadResult<D>>): ReadResult<D> {
  const result = read.pend(tryContext);
  read.drop();
  return result === PENDING ? TIMEOUT : result;
}

function ending({ failure }: Input): Finished {
  if (failure === undefined) return FINISHED;
  failure.isReported = true;
  throw failure.error;
}
