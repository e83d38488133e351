import { clearTimeout, setTimeout } from "node:timers";
import type { Context, Poll } from "@pendant/futures";
import { LF } from "../charset.ts";
import { CHUNK_SIZE } from "../options.ts";
import { OutputSource } from "./output-source.ts";

/** How long the child is held up, when the queue is full, in the hope of a read. */
const READ_TIMEOUT_MS = 1000;

const encoder = new TextEncoder();

/**
 * A child's `stderr`. It makes the child wait for a slow reader, but not for an absent one: then
 * the oldest lines give way to the newest, and a line that counts them takes their place.
 */
export class ErrorSource extends OutputSource {
  /** How many bytes have been dropped in all. */
  dropped = 0;
  /** How many of them no line has counted yet. */
  private gap = 0;
  private isUnattended = false;
  private isInLine = false;
  private readTimer: ReturnType<typeof setTimeout> | undefined = undefined;

  override pollRead(cx: Context): Poll<Uint8Array | null> {
    this.isUnattended = false;
    this.readTimer?.refresh();
    if (this.gap > 0) return this.takeNotice();
    const bytes = super.pollRead(cx);
    if (bytes instanceof Uint8Array) this.isInLine = bytes[bytes.length - 1] !== LF;
    return bytes;
  }

  override discardInput(): void {
    this.gap = 0;
    super.discardInput();
  }

  /** Leaves the pipe open, since a child should not die of writing a warning. */
  override closeRead(): void {
    this.stopKeeping();
    this.resume();
  }

  protected override overflow(): void {
    if (this.isUnattended || this.isDraining) return this.dropOldest();
    this.pause();
    this.readTimer ??= setTimeout(() => {
      this.isUnattended = true;
      this.resume();
    }, READ_TIMEOUT_MS).unref();
  }

  protected override resume(): void {
    clearTimeout(this.readTimer);
    this.readTimer = undefined;
    super.resume();
  }

  private dropOldest(): void {
    // One byte too many is kept, which tells `takeNotice` whether the cut came between two lines.
    const excess = this.inbox.size - this.limit - 1;
    if (excess <= 0) return;
    this.inbox.drop(excess);
    this.noteGap(excess);
  }

  private noteGap(count: number): void {
    this.gap += count;
    this.dropped += count;
  }

  private takeNotice(): Uint8Array {
    // What is kept starts with a whole line, if one starts soon.
    const kept = this.inbox.take();
    const start = Math.max(kept.subarray(0, CHUNK_SIZE).indexOf(LF), 0) + 1;
    for (let at = start; at < kept.length; at += CHUNK_SIZE) {
      this.inbox.put(kept.subarray(at, at + CHUNK_SIZE));
    }
    this.noteGap(start);
    const notice = `${
      this.isInLine ? "\n" : ""
    }[${this.gap} bytes of stderr were dropped unread]\n`;
    this.gap = 0;
    this.isInLine = false;
    return encoder.encode(notice);
  }
}
