import type { ChildProcess as HostProcess } from "node:child_process";
import type { Readable } from "node:stream";
import type { Context, Poll } from "@pendant/futures";
import { LF } from "../charset.ts";
import { NodeSource } from "../endpoints/node-source.ts";
import { StreamError } from "../errors.ts";
import { MIB } from "../options.ts";
import { eventWithin } from "./terminate.ts";

/** Room beyond the limit, at disposal, for what the system and the runtime were holding. */
const DRAIN_ROOM = 2 * MIB;
/** A pipe whose writers have all ended gives its end within one such pause. */
const QUIET_MS = 100;
/** The most pauses to give one that is still being written to from outside the group. */
const MAX_PAUSES = 5;
/** A program that outlives its pipe by this long has closed it on purpose. */
const DYING_MS = 500;

/** A child's `stdout`: read ahead from the start, up to a limit at which the child has to wait. */
export class OutputSource extends NodeSource {
  /** So all that is unread stays in the inbox, where it is counted. */
  override readonly givesChunksAway = true;
  declare protected readonly stream: Readable;
  /** Whether the child must not be held up, since it is being ended. */
  protected isDraining = false;
  private readonly child: HostProcess;
  private readonly name: string;
  private endsInLine = false;

  constructor(child: HostProcess, stream: Readable, name: string, limit: number) {
    super(stream, name, limit);
    this.child = child;
    this.name = name;
    this.mayCutLines = false;
    this.cancelRead();
    this.resume();
  }

  /** Whether the child cannot write until something is read. */
  get isFull(): boolean {
    return !this.isFlowing;
  }

  protected override pollChunk(cx: Context): Poll<unknown> {
    const chunk = super.pollChunk(cx);
    if (this.inbox.size < this.limit) this.resume();
    return chunk;
  }

  override discardInput(): void {
    super.discardInput();
    this.resume();
  }

  /** From now on, never makes the child wait. `isCut` says that it may not finish its line. */
  drain(isCut: boolean): void {
    this.mayCutLines ||= isCut && !this.stream.readableEnded;
    this.isDraining = true;
    this.resume();
  }

  /** Takes in what is left in the pipe, and closes it. What has been kept can still be read. */
  async release(): Promise<void> {
    const { stream } = this;
    for (let i = 0, seen = -1; i < MAX_PAUSES && seen < this.received && !stream.destroyed; i++) {
      seen = this.received;
      await eventWithin(stream, "close", QUIET_MS);
      // After a stall of the event loop, the timer comes before the input that was waiting.
      if (!stream.destroyed) await eventWithin(stream, "close", 1);
    }
    if (!stream.readableEnded) this.cutShort("a process outside its group still held the pipe");
    stream.destroy();
    if (!stream.closed) await eventWithin(stream, "close", QUIET_MS);
  }

  protected override receive(chunk: Uint8Array): void {
    this.endsInLine = chunk[chunk.length - 1] !== LF;
    super.receive(chunk);
  }

  protected override overflow(): void {
    if (!this.isDraining) this.pause();
    else if (this.inbox.size >= this.limit + DRAIN_ROOM) this.cutShort("maxUnread was exceeded");
  }

  protected override end(): void {
    if (this.endsInLine) void this.endLastLine();
    else this.inbox.end();
  }

  /** Whether a last line is whole depends on the child's end, which is told after that of its pipe. */
  private async endLastLine(): Promise<void> {
    const { child } = this;
    // Twice, since after a stall of the event loop a timer comes before the news.
    for (const ms of [DYING_MS, QUIET_MS]) {
      if (child.exitCode === null && child.signalCode === null) {
        await eventWithin(child, "exit", ms);
      }
    }
    this.mayCutLines ||= child.signalCode !== null;
    this.inbox.end();
  }

  private cutShort(reason: string): void {
    if (this.inbox.hasEnded) return;
    const message = `The rest of ${this.name} was dropped at its disposal: ${reason}.`;
    this.inbox.fail(new StreamError(message));
  }
}
