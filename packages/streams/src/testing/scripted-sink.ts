import { type Context, PENDING, type Poll } from "@pendant/futures";
import { ByteQueue } from "../byte-queue.ts";
import type { Sink } from "../endpoint.ts";
import { type Interruption, Script } from "./script.ts";

/** One step of a `ScriptedSink`: take this many bytes, over one write or many, or an interruption. */
export type SinkStep = { readonly take: number } | Interruption;

/**
 * A sink that follows a script, then takes everything, and records what it took. Its delays run on
 * the writing task's clock. A flush goes through interruptions as a write does.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Writer } from "@pendant/streams";
 * import { ScriptedSink } from "@pendant/streams/testing";
 *
 * const sink = new ScriptedSink([{ take: 2 }, { error: new Error("unplugged") }]);
 * const writer = new Writer(sink);
 * await assert.rejects(async () => {
 *   await writer.write("ATZ");
 *   await writer.flush();
 * }, /unplugged/);
 * assert.equal(sink.text, "AT");
 * ```
 */
export class ScriptedSink extends Script<{ readonly take: number }> implements Sink {
  /** How many flushes have finished. */
  flushes = 0;
  /** What its writer has done with it. */
  state: "open" | "closed" | "aborted" = "open";
  private readonly taken = new ByteQueue();
  private takenInStep = 0;

  /** Makes a sink that takes these steps, each when a write or a flush reaches it. */
  constructor(steps: Iterable<SinkStep> = []) {
    super(steps, "take", "ScriptedSink");
  }

  /** A copy of every byte that it has taken. */
  get bytes(): Uint8Array {
    return this.taken.copy(this.taken.size);
  }

  /** Those bytes as UTF-8 text. */
  get text(): string {
    return new TextDecoder().decode(this.taken.view());
  }

  /** See {@link Sink.pollWrite}. */
  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const step = this.step(cx);
    if (step === PENDING) return PENDING;
    const count = Math.min(bytes.length, (step?.take ?? Infinity) - this.takenInStep);
    this.taken.append(bytes.subarray(0, count));
    if ((this.takenInStep += count) === step?.take) {
      this.takenInStep = 0;
      this.advance();
    }
    return count;
  }

  /** See {@link Sink.pollFlush}. */
  pollFlush(cx: Context): Poll<void> {
    if (this.step(cx) === PENDING) return PENDING;
    this.flushes++;
  }

  /** See {@link Sink.closeWrite}. */
  closeWrite(): void {
    this.state = "closed";
  }

  /** See {@link Sink.abortWrite}. */
  abortWrite(): void {
    this.state = "aborted";
    this.withdraw();
  }
}
