import { type Context, PENDING, type Poll, Waker } from "@pendant/futures";
import type { Source } from "../endpoint.ts";
import { probeContext } from "../read/read.ts";
import { type Interruption, Script } from "./script.ts";

type Delivery = string | Uint8Array | readonly number[] | { readonly timeout: true };

/**
 * One step of a `ScriptedSource`: a chunk, as text or bytes, or an interruption. `timeout` gives
 * nothing until the read that reaches it has timed out or been cancelled.
 */
export type SourceStep = Delivery | Interruption;

const encoder = new TextEncoder();

/**
 * A source that follows a script and then ends. Its delays run on the reading task's clock.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 * import { ScriptedSource } from "@pendant/streams/testing";
 *
 * const reader = new Reader(new ScriptedSource(["O", { timeout: true }, "K\n"]));
 * assert.deepEqual(await reader.readLine({ timeout: 10 }), { status: "timeout" });
 * assert.deepEqual(await reader.readLine(), { status: "data", data: "OK", fragment: false });
 * ```
 */
export class ScriptedSource extends Script<Delivery> implements Source {
  /** How many times it has been polled. */
  polls = 0;
  /** Whether its reader has closed it. */
  isClosed = false;
  private readonly timingOut = new Waker();
  private isTimingOut = false;

  /** Makes a source that takes these steps, each when a read reaches it. */
  constructor(steps: Iterable<SourceStep>) {
    super(steps, "timeout", "ScriptedSource");
  }

  /** See {@link Source.pollRead}. */
  pollRead(cx: Context): Poll<Uint8Array | null> {
    this.polls++;
    const step = this.step(cx);
    if (step === PENDING) return PENDING;
    if (step === undefined) return null;
    if (typeof step === "object" && "timeout" in step) {
      this.isTimingOut = cx !== probeContext;
      this.timingOut.store(cx, "a scripted timeout");
      return PENDING;
    }
    this.advance();
    return typeof step === "string" ? encoder.encode(step) : Uint8Array.from(step);
  }

  /** See {@link Source.cancelRead}. */
  cancelRead(): void {
    this.withdraw();
    this.timingOut.clear();
    if (this.isTimingOut) this.advance();
    this.isTimingOut = false;
  }

  /** See {@link Source.closeRead}. */
  closeRead(): void {
    this.isClosed = true;
  }
}
