import { ADDRCONFIG, lookup, type LookupAddress } from "node:dns";
import net from "node:net";
import process from "node:process";
import { isPermitted } from "../permissions.ts";
import { type Address, nodeAddress } from "./address.ts";

/** How long one address of a name has to itself, before the next is tried beside it. */
const HEAD_START_MS = 250;
/** How long each address gets where the runtime tries them in turn: a handshake and two repeats. */
const TURN_MS = 3500;

/**
 * Connects to the first address of a host that answers. The runtimes give up on one address as they
 * begin the next, and so miss a host whose only working address is slow. Gives the function that
 * ends every attempt but the one that has won, whose errors still go to `onError`.
 */
export function dial(
  address: Address,
  onError: (error: unknown) => void,
  onConnect: (socket: net.Socket) => void,
): () => void {
  const attempts = new Set<net.Socket>();
  let untried: Address[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let firstError: unknown;
  let isStopped = false;

  function stop(): void {
    isStopped = true;
    clearTimeout(timer);
    for (const socket of attempts) socket.destroy();
    attempts.clear();
  }

  function attempt(target: Address): void {
    const options = { allowHalfOpen: true, autoSelectFamilyAttemptTimeout: TURN_MS };
    const socket = net.connect({ ...nodeAddress(target), ...options });
    attempts.add(socket);
    socket.on("error", (error) => isStopped ? onError(error) : fail(socket, error));
    socket.once("connect", () => {
      attempts.delete(socket);
      stop();
      try {
        onConnect(socket);
      } catch (error) {
        onError(error);
      }
    });
  }

  function fail(socket: net.Socket, error: unknown): void {
    attempts.delete(socket);
    firstError ??= error;
    next();
  }

  function next(): void {
    clearTimeout(timer);
    if (untried.length > 0) attempt(untried.shift()!);
    if (untried.length > 0) timer = setTimeout(next, HEAD_START_MS);
    if (attempts.size === 0) onError(firstError);
  }

  // Where Deno permits only some hosts, it permits a name's addresses only to its own lookup.
  if (address.path !== undefined || net.isIP(address.host) || !isPermitted({ name: "net" })) {
    attempt(address);
    return stop;
  }
  const hints = process.platform === "win32" ? 0 : ADDRCONFIG;
  lookup(address.host, { all: true, hints }, (error, found) => {
    if (isStopped) return;
    if (error) return onError(error);
    untried = alternating(found).map((host) => ({ host, port: address.port }));
    next();
  });
  return stop;
}

/** The addresses with their families taking turns, so that a broken family delays only one step. */
function alternating(found: readonly LookupAddress[]): string[] {
  const seen: Record<number, number> = { 4: 0, 6: 0 };
  const ranked = found.map(({ address, family }) => ({ address, rank: seen[family]++ }));
  return [...new Set(ranked.sort((a, b) => a.rank - b.rank).map(({ address }) => address))];
}
