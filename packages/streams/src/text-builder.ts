import { checkOptions } from "@pendant/futures";
import type { WriterOptions } from "./options.ts";
import { Writer } from "./writer.ts";

const KEYS = ["newline", "maxLength"] as const;

/**
 * A writer that collects text in memory. Its writes never wait.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { TextBuilder } from "@pendant/streams";
 *
 * const report = new TextBuilder({ newline: "\r\n" });
 * await report.writeLine("21.5");
 * assert.equal(report.takeString(), "21.5\r\n");
 * ```
 */
export class TextBuilder extends Writer {
  private readonly collected: { text: string };

  /** Makes an empty builder. */
  constructor(options?: Pick<WriterOptions, "newline" | "maxLength">) {
    checkOptions(options, KEYS, "TextBuilder");
    const collected = { text: "" };
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    super({
      pollWrite(_cx, bytes) {
        collected.text += decoder.decode(bytes, { stream: true });
        return bytes.length;
      },
      closeWrite() {
        collected.text += decoder.decode();
      },
    }, options);
    this.collected = collected;
  }

  /** Gives the text written since the last call, and empties the builder. */
  takeString(): string {
    const { text } = this.collected;
    this.collected.text = "";
    return text;
  }
}
