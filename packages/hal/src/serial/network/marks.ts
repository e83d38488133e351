import { Queue } from "@pendant/futures/internal";
import { TIMING_MARK } from "./negotiation.ts";
import { DO, IAC } from "./telnet.ts";

/** The command that asks for a mark. */
export const MARK: readonly number[] = [IAC, DO, TIMING_MARK];

/**
 * Follows how far a server has got, by the timing marks of RFC 860. A server answers one, with yes
 * or no, when it has taken all that came before.
 */
export class Marks {
  /** How many marks have been sent, and answered. */
  asked = 0;
  answered = 0;
  /** How many bytes of data have been sent since the last mark. */
  unmarked = 0;
  /** How many bytes of data the server is not known to have taken. */
  unconfirmed = 0;
  /** How many bytes came before each unanswered mark. */
  private readonly lengths = new Queue<number>();

  get unanswered(): number {
    return this.lengths.size;
  }

  noteData(count: number): void {
    this.unmarked += count;
    this.unconfirmed += count;
  }

  /** Gives the command of a new mark. */
  next(): readonly number[] {
    this.asked++;
    this.lengths.push(this.unmarked);
    this.unmarked = 0;
    return MARK;
  }

  noteAnswer(): void {
    if (this.lengths.size === 0) return;
    this.answered++;
    this.unconfirmed -= this.lengths.shift();
  }
}
