import type { Future } from "@pendant/futures";
import { checkLength } from "../options.ts";
import type { Line, ReadResult } from "../results.ts";
import type { Input } from "./input.ts";
import { line, LineRead } from "./lines.ts";
import { type LineOptions, type LineRules, lineRulesOf, type ReadOptions } from "./options.ts";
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
  private rules: LineRules | undefined = undefined;

  constructor(input: Input, options: LineOptions | undefined) {
    this.input = input;
    this.options = options;
  }

  read(): Future<ReadResult<Line>> {
    if (this.rules === undefined) {
      this.rules = lineRulesOf(this.options, this.input.rules);
      checkLength(this.rules.maxLength, "The maxLength of a sequence", 1);
    }
    return new LineRead(this.input, this.rules);
  }

  ready(): Line | undefined {
    const { rules, input: { window } } = this;
    return rules !== undefined && window.serves(rules) ? line(window.next(), false) : undefined;
  }
}
