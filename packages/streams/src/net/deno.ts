// Where Deno's Node modules would break a promise of this package. A remedy that uses a socket's
// handle does nothing if that is not as expected.
import type { Server, Socket } from "node:net";
import process from "node:process";
import { clearInterval, setInterval } from "node:timers";
import { getSystemErrorName } from "node:util";
import { IS_DENO } from "../endpoints/host.ts";
import { SharedState } from "../endpoints/node-stream.ts";
import { type Address, formatAddress } from "./address.ts";
import { systemError } from "./errors.ts";

const { Deno: deno } = globalThis as {
  Deno?: { permissions: { requestSync(what: { name: "net"; host: string }): { state: string } } };
};

const RELISTEN_MS = 1000;

interface Handle {
  /** For TLS, the handle of the TCP socket beneath. */
  readonly _parent?: Handle;
  listen?(backlog: number): number;
  onread?(...args: unknown[]): unknown;
  readStart(): number;
  readStop(): number;
}

interface Bindings {
  binding?(name: "stream_wrap"): { streamBaseState?: Int32Array; kReadBytesOrError?: number };
}

function handleOf(socket: Server | Socket): Handle | undefined {
  return (socket as { _handle?: Handle })._handle;
}

/** A bind that is not permitted throws in a callback, where nothing can catch it. */
export function requirePermission(address: Address): void {
  if (deno === undefined || address.path !== undefined) return;
  const host = formatAddress(address);
  if (deno.permissions.requestSync({ name: "net", host }).state === "granted") return;
  throw new Error(`Deno needs --allow-net, or --allow-net=${host}`);
}

/**
 * One failed accept, as for lack of descriptors, silently ends all accepting until the next
 * `listen` on the handle. Gives the timer that repeats that.
 */
export function keepAccepting(
  server: Server,
  backlog: number,
): ReturnType<typeof setInterval> | undefined {
  if (IS_DENO) return setInterval(() => handleOf(server)?.listen?.(backlog), RELISTEN_MS).unref();
}

/**
 * After the first probe of a silent peer, Deno leaves 75 s between the nine that Linux makes before
 * it gives up. Setting the delay afresh has Linux send the next at once, if one is due.
 */
export function keepProbing(socket: Socket, delay: number): void {
  if (!IS_DENO || process.platform !== "linux") return;
  const probe = (): void => void socket.setKeepAlive(false).setKeepAlive(true, delay);
  const timer = setInterval(probe, Math.max(delay / 3, 1000)).unref();
  socket.once("close", () => clearInterval(timer));
}

/** Call it when the handshake of a TLS socket is over. */
export function mendTls(socket: Socket): void {
  const handle = IS_DENO ? handleOf(socket) : undefined;
  if (!handle?._parent) return;
  boundInput(handle, handle._parent);
  noteReadErrors(SharedState.of(socket), handle._parent);
}

/** A TLS socket takes any error of the socket beneath it for a clean end. */
function noteReadErrors(shared: SharedState, tcp: Handle): void {
  const { onread } = tcp;
  const { streamBaseState, kReadBytesOrError } = (process as Bindings).binding?.("stream_wrap") ??
    {};
  if (!onread || !streamBaseState || kReadBytesOrError === undefined) return;
  tcp.onread = (...args) => {
    const status = streamBaseState[kReadBytesOrError];
    const code = status < 0 ? getSystemErrorName(status) : "EOF";
    if (code !== "EOF") shared.failure ??= systemError(code);
    return onread.apply(tcp, args);
  };
}

/** A TLS socket that is paused goes on reading into memory, with no bound. This stops it. */
function boundInput(handle: Handle, tcp: Handle): void {
  const { readStart, readStop } = handle;
  let isStopped = false;
  handle.readStop = () => {
    isStopped = true;
    tcp.readStop();
    return readStop.call(handle);
  };
  handle.readStart = () => {
    if (isStopped) tcp.readStart();
    isStopped = false;
    return readStart.call(handle);
  };
}
