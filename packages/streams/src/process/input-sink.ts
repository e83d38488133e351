import type { Writable } from "node:stream";
import type { Context, Poll } from "@pendant/futures";
import type { Sink } from "../endpoint.ts";
import { NodeSink } from "../endpoints/node-sink.ts";
import { StreamError } from "../errors.ts";

/** A child's `stdin`. The runtimes have several errors for a reader that has gone, and this has one. */
export class InputSink implements Sink {
  readonly isBackground = true;
  private readonly sink: NodeSink;
  private readonly command: string;
  private readonly flush: (() => void) | undefined;

  constructor(stream: Writable, command: string) {
    this.sink = new NodeSink(stream);
    this.command = command;
    this.flush = bunFlush(stream);
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    try {
      const count = this.sink.pollWrite(cx, bytes);
      this.flush?.();
      return count;
    } catch (error) {
      throw this.brokenPipe(error);
    }
  }

  backlog(): number {
    return this.sink.backlog();
  }

  async closeWrite(): Promise<void> {
    try {
      await this.sink.closeWrite();
    } catch (error) {
      throw this.brokenPipe(error);
    }
  }

  abortWrite(): void {
    this.sink.abortWrite();
  }

  private brokenPipe(cause: unknown): StreamError {
    const message = `Cannot write to ${this.command} (EPIPE): it has exited, or closed its stdin.`;
    return Object.assign(new StreamError(message, { cause }), { code: "EPIPE" });
  }
}

/** Bun confirms a small write before it has made it, and tells of a failure only to a flush. */
export function bunFlush(stream: Writable): (() => void) | undefined {
  const key = Object.getOwnPropertySymbols(stream)
    .find((symbol) => symbol.description === "kWriteStreamFastPath");
  const file = key && Reflect.get(stream, key) as { flush?(): unknown } | undefined;
  if (typeof file?.flush !== "function") return undefined;
  return () => {
    const flushed = file.flush!();
    if (flushed instanceof Promise) flushed.catch((error) => stream.destroy(error));
  };
}
