import type { Future, Sequence } from "@pendant/futures";
import type { Closable } from "../lifetime.ts";

/** A line of a chip: its name, or its offset on that chip. */
export type GpioLine = string | number;

/** A level to write or wait for. True is active, which is high unless the line is `activeLow`. */
export type Level = boolean | 0 | 1;

/** A change to active, or to inactive. */
export type EdgeKind = "rising" | "falling";

/** What inputs and outputs both take. */
export interface GpioLineOptions {
  /** Whether low counts as true. It inverts both levels and edges. */
  readonly activeLow?: boolean;
  /**
   * The chip's own resistor. By default it stays as it is. The kernel silently ignores one that the
   * chip lacks.
   */
  readonly bias?: "pull-up" | "pull-down" | "none";
  /** What other programs are told holds the line, in up to 31 bytes. By default "pendant:" and the pid. */
  readonly holder?: string;
}

/** How to read lines. */
export interface InputOptions extends GpioLineOptions {
  /** Which edges to detect. "both" by default; a line that cannot interrupt needs "none". */
  readonly edges?: EdgeKind | "both" | "none";
  /**
   * For how many milliseconds a level must hold before it counts. None by default. The kernel
   * rounds it up to its timer tick, unless the chip can debounce by itself.
   */
  readonly debounce?: number;
}

/** How to drive lines. */
export interface OutputOptions<Initial = Level> extends GpioLineOptions {
  /** The level from the first instant. False by default. */
  readonly initial?: Initial;
  /** "push-pull" by default. "open-drain" only ever pulls low, and "open-source" only high. */
  readonly drive?: "push-pull" | "open-drain" | "open-source";
}

/** One change of an input. */
export interface Edge {
  /** The direction of the change. */
  readonly kind: EdgeKind;
  /** The line, as it was asked for. */
  readonly line: GpioLine;
  /** When the kernel saw it, in milliseconds on its monotonic clock. Use it for differences. */
  readonly timestamp: number;
  /** How many edges a full buffer pushed out, just before this one. */
  readonly lost: number;
}

/**
 * The edges of one or more inputs. The newest 1,024 are kept from the moment the lines are
 * requested, whether or not anybody waits, and each goes to one caller.
 *
 * Every method throws `DeviceError` if the lines are `closed` or their chip is `disconnected`, and
 * `UsageError` if the `edges` option leaves out what it needs.
 */
export interface EdgeSource extends Closable {
  /**
   * Takes the oldest edge that has not been taken, waiting if there is none. Given a kind, it
   * takes the oldest of that kind, and drops those before it.
   *
   * Cancel safety: a wait that is dropped or times out has taken and dropped nothing.
   */
  waitForEdge(kind?: EdgeKind): Future<Edge>;
  /** Takes the oldest edge, if there is one. */
  tryEdge(): Edge | undefined;
  /**
   * The edges as a sequence, for `for await`, `merge` and `mapSequence`. It never gives `CLOSED`:
   * it throws once the lines are closed. Leaving it keeps the lines, and the edges that it has not
   * given. A `merge` reads ahead, and drops the edges that it holds when it stops.
   */
  edges(): Sequence<Edge>;
  /** Forgets the edges so far, so that the next is a new one. */
  discardEdges(): void;
}

/** One input line. */
export interface DigitalInput extends EdgeSource {
  /** The level now, after any debouncing. */
  read(): boolean;
  /**
   * Finishes at once if the line is at `level`, or else when it gets there, however briefly.
   *
   * Cancel safety: it has no effect, and takes no edge even when it finishes.
   */
  waitForLevel(level: Level): Future<void>;
}

/** Input lines of one chip, which are read together and whose edges come in one order. */
export interface DigitalInputs extends EdgeSource {
  /** The levels now, in the order in which the lines were asked for. */
  read(): boolean[];
}

/** One output line. Its methods throw `DeviceError` if it is `closed` or `disconnected`. */
export interface DigitalOutput extends Closable {
  /** Sets the level. */
  write(level: Level): void;
  /** Sets the opposite of the level last set. */
  toggle(): void;
  /** The level that the chip reports. On an open-drain line, that is the level of the wire. */
  read(): boolean;
}

/** Output lines of one chip, which are set by one call to the kernel. */
export interface DigitalOutputs extends Closable {
  /** Sets every line, in the order in which they were asked for. */
  write(levels: readonly Level[]): void;
  /** The levels that the chip reports. */
  read(): boolean[];
}

/** The state of a line. */
export interface GpioLineInfo {
  /** Its number on the chip. */
  readonly offset: number;
  /** What the board calls it, if anything. */
  readonly name: string | undefined;
  /** Who has it, or undefined if it is free. */
  readonly holder: string | undefined;
  /** Whether it is read or driven. */
  readonly direction: "input" | "output";
}

/** What identifies a chip. */
export interface GpioChipInfo {
  /** Its device file, whose number can change when the kernel does. */
  readonly path: string;
  /** Its driver's name for it, such as "pinctrl-rp1", which stays the same. */
  readonly label: string;
  /** How many lines it has. */
  readonly lineCount: number;
}

/**
 * A GPIO controller. Closing it releases every line that was requested from it.
 *
 * A request throws `UsageError` for a bad option, and `DeviceError`: `not-found` for a line that
 * the chip lacks, `busy`, naming the holder, for one that is taken, or `unsupported`.
 */
export interface GpioChip extends GpioChipInfo, Closable {
  /** The state of every line, by offset. */
  lines(): GpioLineInfo[];
  /** Requests a line for reading. */
  input(line: GpioLine, options?: InputOptions): DigitalInput;
  /** Requests up to 64 lines for reading: all of them, or none. */
  inputs(lines: readonly GpioLine[], options?: InputOptions): DigitalInputs;
  /** Requests a line for driving. */
  output(line: GpioLine, options?: OutputOptions): DigitalOutput;
  /** Requests up to 64 lines for driving: all of them, or none. */
  outputs(lines: readonly GpioLine[], options?: OutputOptions<readonly Level[]>): DigitalOutputs;
}
