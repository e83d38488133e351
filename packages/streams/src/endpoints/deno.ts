// Deno's own streams, where their web or Node forms would break a promise of this package.
import { type Context, PENDING, type Poll } from "@pendant/futures";
import type { Sink, Source } from "../endpoint.ts";
import { CHUNK_SIZE } from "../options.ts";
import { BackgroundCall } from "./background-call.ts";
import { BackgroundSink } from "./background-sink.ts";
import { inBackgroundAfter } from "./host.ts";
import { type NodeReadable, NodeSource } from "./node-source.ts";
import { LINGER_MS } from "./node-socket.ts";
import type { Referenced } from "./node-stream.ts";

interface DenoWritable {
  readonly writable: unknown;
  write(bytes: Uint8Array): Promise<number>;
}

/** The part of a `Deno.Conn` that a duplex uses. */
export interface DenoConnection extends DenoWritable, Referenced {
  readonly localAddr?: { readonly transport: string };
  read(buffer: Uint8Array): Promise<number | null>;
  closeWrite(): Promise<void>;
  close(): void;
}

const { Deno: deno, process } = globalThis as {
  Deno?: { stdin: { readable: unknown }; stdout: DenoWritable; stderr: DenoWritable };
  process?: { stdin: NodeReadable };
};

class DenoSink extends BackgroundSink {
  private readonly target: DenoWritable;
  /** What is left of the write in flight. */
  private left = 0;

  constructor(target: DenoWritable, reason = "the process's output to be read") {
    super(reason);
    this.target = target;
  }

  protected async send(bytes: Uint8Array): Promise<number> {
    for (this.left = bytes.length; this.left > 0;) {
      const count = await this.target.write(bytes.subarray(-this.left));
      this.left -= count;
    }
    return bytes.length;
  }

  backlog(): number {
    return this.left;
  }
}

/** Both directions of a connection. The end of either of its web streams would close the other. */
export class DenoSocket extends DenoSink implements Source {
  readonly mayCutLines = true;
  private readonly connection: DenoConnection;
  private readonly buffer = new Uint8Array(CHUNK_SIZE);
  private readonly reading = new BackgroundCall(
    "input from a connection",
    () => this.connection.read(this.buffer),
  );
  private isClosed = false;
  private hasWritten = false;
  private hasEnded = false;
  private failure: { error: unknown } | undefined = undefined;

  constructor(connection: DenoConnection) {
    super(connection, "a connection to take a write");
    this.connection = connection;
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    const count = this.reading.poll(cx);
    if (count === PENDING) this.connection.ref?.();
    if (count !== null) return count === PENDING ? PENDING : this.buffer.subarray(0, count);
    // The kernel tells of a TCP reset once. If a write has had that, the next read finds an end.
    if (this.failure && this.connection.localAddr?.transport === "tcp") throw this.failure.error;
    return null;
  }

  protected override async send(bytes: Uint8Array): Promise<number> {
    this.hasWritten = true;
    try {
      return await super.send(bytes);
    } catch (error) {
      this.failure = { error };
      throw error;
    }
  }

  cancelRead(): void {
    this.reading.withdraw();
    this.connection.unref?.();
  }

  discardInput(): void {
    this.reading.discard((count) => count !== null);
  }

  closeRead(): void {
    if (this.hasWritten && this.hasEnded) void this.linger();
    else this.free();
  }

  async closeWrite(): Promise<void> {
    try {
      await this.connection.closeWrite();
      this.hasEnded = true;
    } catch (error) {
      // The peer has gone since the last write, which is no failure on a Node socket either.
      if ((error as Error).name !== "NotConnected") throw error;
    }
  }

  /** After a failure, the reader still has to get what had arrived. */
  abortWrite(): void {
    if (this.failure === undefined) this.free();
  }

  /** As `linger` does for a Node socket. */
  private async linger(): Promise<void> {
    const cancel = inBackgroundAfter(LINGER_MS, () => this.free());
    this.connection.unref?.();
    try {
      while (await this.connection.read(this.buffer) !== null);
    } catch {
      // The peer has reset it, or the time is up.
    }
    cancel();
    this.free();
  }

  private free(): void {
    if (!this.isClosed) this.connection.close();
    this.isClosed = true;
  }
}

/** 1 or 2 if `stream` is the web stream of Deno's standard output or error. */
export function denoOutputDescriptor(stream: unknown): 1 | 2 | undefined {
  if (deno === undefined) return undefined;
  return stream === deno.stdout.writable ? 1 : stream === deno.stderr.writable ? 2 : undefined;
}

/**
 * On Deno, the sink for standard output or error. There `process.stdout` blocks the event loop
 * while a pipe is full, and closing `Deno.stdout.writable` closes the descriptor.
 */
export function denoOutputSink(fd: 1 | 2): Sink | undefined {
  return deno && new DenoSink(fd === 1 ? deno.stdout : deno.stderr);
}

/** The source for `stream` if it is `Deno.stdin.readable`, whose reads hold the process for good. */
export function denoStdinSource(stream: { readonly locked: boolean }): Source | undefined {
  if (deno === undefined || stream !== deno.stdin.readable || stream.locked) return undefined;
  return new NodeSource(process!.stdin);
}
