import { type Clock, Context, PENDING, type Poll, systemClock } from "@pendant/futures";
import { ambient } from "@pendant/futures/driver";
import { LimitError } from "../errors.ts";
import { FINISHED, type Finished, type ReadResult, TIMEOUT } from "../results.ts";
import { Timed } from "../timed.ts";
import type { Input } from "./input.ts";

/**
 * Every kind of read. It consumes nothing until the poll that gives its result, which is why a
 * timeout or a cancel cannot lose anything.
 */
export abstract class Read<D> extends Timed<D | Finished> {
  declare protected readonly input: Input;

  constructor(input: Input, timeout: number) {
    super(timeout);
    this.input = input;
  }

  /** Consumes and gives the result if the queue holds it. `undefined` asks for more bytes. */
  protected abstract take(input: Input): D | undefined;

  /** Gives the result if it can be had at once, and otherwise a timeout. */
  now(): ReadResult<D> {
    const result = this.pend(impatient);
    this.drop();
    return result === PENDING ? TIMEOUT : result;
  }

  protected advance(cx: Context): Poll<D | Finished> {
    const input = this.input;
    input.admit(this);
    do {
      const result = input.awaitsLf ? undefined : this.take(input);
      if (result !== undefined) return result;
      if (input.hasEnded) return ending(input);
    } while (input.fill(cx));
    input.turn = this;
    return PENDING;
  }

  protected withdraw(): void {
    this.input.leave(this);
  }
}

function ending({ failure }: Input): Finished {
  if (failure === undefined) return FINISHED;
  failure.isReported = true;
  throw failure.error;
}

/** The error of a read that has gathered `maxLength` bytes and still lacks `what`. */
export function overLimit(what: string, maxLength: number): LimitError {
  return new LimitError(
    `Found no ${what} within maxLength, ${maxLength} bytes. They are still in the reader: ` +
      "raise maxLength, take them with read(), or drop them with discardInput().",
  );
}

/** Polls for the calls that never wait. */
class Impatient extends Context {
  readonly name = "a call that does not wait";
  readonly isFinished = false;

  get clock(): Clock {
    return ambient.cx?.clock ?? systemClock;
  }

  wake(): void {}
}

export const impatient: Context = new Impatient();
