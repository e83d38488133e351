import type { Future } from "@pendant/futures";
import { checkLength } from "../options.ts";
import type { Line, ReadResult } from "../results.ts";
import type { Input } from "./input.ts";
import { OneLine } from "./lines.ts";
import { type LineOptions, lineRulesOf, type ReadOptions } from "./options.ts";
import { Read } from "./read.ts";
import type { Producer } from "./sequence.ts";

/** Repeats any read. */
export function repeating<D>(
  maxLength: number,
  options: ReadOptions | undefined,
  read: () => Future<ReadResult<D>>,
): Producer<D> {
  return {
    read() {
      // With no room for a byte, it would give empty data for ever.
      checkLength(options?.maxLength ?? maxLength, "The maxLength of a sequence", 1);
      return read();
    },
  };
}

/** Repeats `readLine`, taking lines straight from the window while it has any. */
export class LineProducer implements Producer<Line> {
  private readonly input: Input;
  private readonly options: LineOptions | undefined;
  private want: OneLine | undefined = undefined;

  constructor(input: Input, options: LineOptions | undefined) {
    this.input = input;
    this.options = options;
  }

  read(): Future<ReadResult<Line>> {
    if (this.want === undefined) {
      this.want = new OneLine(lineRulesOf(this.options, this.input.rules));
      checkLength(this.want.rules.maxLength, "The maxLength of a sequence", 1);
    }
    return new Read(this.input, this.want.rules.timeout, this.want);
  }

  ready(): Line | undefined {
    const { window } = this.input;
    return window.isOpen ? this.want?.takeDecoded(window) : undefined;
  }
}
