// What a socket needs beyond any other Node stream, so that a cut transfer never looks whole and a
// whole one is not cut.
import { codeOf, fileSystem, inBackgroundAfter, IS_DENO } from "./host.ts";
import type { NodeStream } from "./node-stream.ts";

/** How long a closed socket waits for its peer to close too. */
export const LINGER_MS = 10_000;

/** The part of a `net.Socket` that is used here. The main entry must not need Node's types. */
export interface NodeSocket extends NodeStream {
  readonly connecting: boolean;
  readonly localPort?: number | undefined;
  readonly bytesWritten: number;
  readonly readableEnded: boolean;
  readonly writable: boolean;
  readonly writableEnded: boolean;
  readonly writableFinished: boolean;
  readonly writableLength: number;
  _write(chunk: unknown, encoding: string, done: (error?: Error | null) => void): void;
  listeners(event: string): unknown[];
  once(event: string, listener: () => void): this;
  resume(): this;
  unref(): unknown;
  destroy(): unknown;
  /** Deno 2.5 has none. */
  resetAndDestroy?(): unknown;
}

/** Whether it is a `Socket` other than standard I/O. */
export function isSocket(stream: NodeStream): stream is NodeSocket {
  return "setNoDelay" in stream && typeof stream.fd !== "number";
}

/**
 * Whether a `Socket` is the output of a child. On Node only the listener that counts a child's open
 * pipes tells it from a Unix socket. If that changes, the worst is a last line marked as cut.
 */
export function isChildOutput(socket: NodeSocket): boolean {
  if (IS_DENO) return !socket.writable && !socket.bytesWritten && !socket.localPort;
  return socket.listeners("close").some((listener) =>
    String(listener).includes("maybeClose(this)")
  );
}

/** Closes a TCP socket so that its peer sees a failure. Gives false if it cannot. */
export function tryReset(socket: NodeSocket): boolean {
  // Node fails a reset during a shutdown, and then never closes the socket.
  const isShuttingDown = socket.writableEnded && !socket.writableFinished &&
    socket.writableLength === 0;
  if (socket.destroyed || isShuttingDown || !socket.resetAndDestroy) return false;
  socket.resetAndDestroy();
  return true;
}

/**
 * Frees a socket once its peer has closed, and drops its input until then. The kernel answers input
 * for a freed socket with a reset, and throws away the output that it has not delivered yet. Gives
 * false, and does nothing, if no output is at risk.
 */
export function linger(socket: NodeSocket): boolean {
  const mayHoldOutput = socket.writableFinished && socket.bytesWritten > 0;
  if (!mayHoldOutput || socket.readableEnded || socket.destroyed) return false;
  socket.once("close", inBackgroundAfter(LINGER_MS, () => socket.destroy())).resume().unref();
  return true;
}

/**
 * Gives the errors of writes to `onError`, in place of the stream. That would destroy itself, and
 * with it the input that the kernel still holds.
 */
export function divertWriteErrors(socket: NodeSocket, onError: (error: Error) => void): void {
  const write = socket._write;
  socket._write = (chunk, encoding, done) =>
    write.call(socket, chunk, encoding, (error) => {
      if (error) onError(error);
      done();
    });
}

/** The reset behind an end. Node 22 reports an end without looking, if input came just before. */
export function unreportedReset(socket: NodeSocket): unknown {
  const fd = (socket as { _handle?: { fd?: number } })._handle?.fd ?? -1;
  try {
    if (fd >= 0 && !IS_DENO) fileSystem()?.readSync(fd, new Uint8Array(1));
  } catch (error) {
    if (codeOf(error) === "ECONNRESET") return error;
  }
}
