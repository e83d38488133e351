import { UsageError } from "@pendant/futures";
import { show } from "../arguments.ts";

/** systemd ignores the whole of a longer message. */
const MAX_BYTES = 4096;
const STATUS = /(?<=^|\n)STATUS=/;
const ASSIGNMENTS = /^(?:[A-Z][A-Z0-9_]*=\P{Cc}*(?:\n|$))+$/u;

/**
 * The datagram for `state`, with its status made one line and cut to fit.
 * @throws {UsageError} if systemd would not understand it.
 */
export function encodeState(state: string): Uint8Array {
  const statusAt = typeof state === "string" ? state.match(STATUS) : undefined;
  const fixed = statusAt ? state.slice(0, statusAt.index! + statusAt[0].length) : state;
  if (statusAt === undefined || !ASSIGNMENTS.test(fixed)) {
    throw new UsageError(
      `notify takes lines of the form NAME=value, such as "READY=1", not ${show(state)}.`,
    );
  }
  const status = state.slice(fixed.length).replace(/\p{Cc}+/gu, " ").trim();
  const bytes = new Uint8Array(MAX_BYTES);
  const { read, written } = new TextEncoder().encodeInto(fixed + status, bytes);
  if (read >= fixed.length) return bytes.subarray(0, written);
  throw new UsageError(`systemd takes ${MAX_BYTES} bytes at once. Split this into several calls.`);
}
