import { NONE } from "./job-slots.ts";

/** The job's request is not in its slot: send it. */
export const NEEDS_REQUEST = 0;
/** The job was withdrawn, or stopped by a cancel. */
export const STOPPED = 1;
/** The job's value is in its slot. */
export const VALUE_IN_SLOT = 2;
/** The job's value, or what it threw, is in this worker's next message. */
export const RESULT_IN_MESSAGE = 3;

const COUNT = 0, STATUS = 32, IS_ENDING = 33, FIRST_REPORT = 64;
const LOADING = 0, AWAKE = 1, ASLEEP = 2;

/** The slot that a report is about. */
export function slotOf(report: number): number {
  return report >> 2;
}

/** Which of the four kinds above a report is. */
export function kindOf(report: number): number {
  return report & 3;
}

/** The memory in which one worker reports to the host. It has room for one report a slot. */
export class Outbox {
  readonly memory: SharedArrayBuffer;
  private readonly words: Int32Array;
  private readonly mask: number;
  /** How many reports this side has written, or read. */
  private position = 0;

  constructor(memory: SharedArrayBuffer) {
    this.memory = memory;
    this.words = new Int32Array(memory);
    this.mask = this.words.length - FIRST_REPORT - 1;
  }

  static create(slots: number): Outbox {
    return new Outbox(new SharedArrayBuffer((FIRST_REPORT + slots) * 4));
  }

  get hasLoaded(): boolean {
    return Atomics.load(this.words, STATUS) !== LOADING;
  }

  /** Whether the worker needs a message before it will look for a job again. */
  get isAsleep(): boolean {
    return Atomics.load(this.words, STATUS) === ASLEEP;
  }

  set isAsleep(isAsleep: boolean) {
    Atomics.store(this.words, STATUS, isAsleep ? ASLEEP : AWAKE);
  }

  /** Gives true to the first side that asks, which is then the one to end the worker. */
  claimEnd(): boolean {
    return Atomics.exchange(this.words, IS_ENDING, 1) === 0;
  }

  /** Worker: adds a report. */
  push(slot: number, kind: number): void {
    this.words[FIRST_REPORT + (this.position & this.mask)] = slot << 2 | kind;
    this.advance();
    Atomics.store(this.words, COUNT, this.position);
  }

  /** Host: the oldest unread report, or `NONE`. */
  peek(): number {
    if (Atomics.load(this.words, COUNT) === this.position) return NONE;
    return this.words[FIRST_REPORT + (this.position & this.mask)];
  }

  /** Moves on by one report. */
  advance(): void {
    this.position = (this.position + 1) | 0;
  }
}
