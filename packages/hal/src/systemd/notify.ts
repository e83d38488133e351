import { type Context, type Future, PENDING, type Poll, requireWait } from "@pendant/futures";
import { Backoff } from "../sys/backoff.ts";
import { Turns } from "../turns.ts";
import { encodeState } from "./message.ts";
import { trySend } from "./socket.ts";
import { readVariable } from "./variables.ts";

const backoff = new Backoff();
const sends = new Turns("systemd to take a notification", () => backoff.cancel());

/**
 * Sends `state` to systemd, as `sd_notify` does, and gives true. Outside systemd, where
 * `NOTIFY_SOCKET` is not set, it gives false. While systemd's queue is full it waits, and messages
 * keep their order.
 *
 * `state` is one or more lines of the form `NAME=value`. Put `STATUS=` last: everything after it
 * is its text, so it may safely hold a device's or an error's words. Line breaks and other control
 * characters in that text become spaces, and it is cut where the message reaches 4,096 bytes.
 *
 * Deno needs `--allow-ffi` and no `--allow-env`. With neither, or with `--deny-env`, the program
 * cannot see that it is a service.
 *
 * Cancel safety: a dropped call has sent nothing.
 * @throws {UsageError} at the call, if `state` has another form.
 * @throws {DeviceError} under systemd, if the socket cannot be reached or the runtime has no FFI.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { notify } from "@pendant/hal/systemd";
 * const isService = await notify("READY=1\nSTATUS=Reading /dev/ttyUSB0");
 * assert.equal(isService, false);
 * ```
 */
export function notify(state: string): Future<boolean> {
  return requireWait(sends.take(send, encodeState(state)), "A notification to systemd");
}

function send(cx: Context, message: Uint8Array): Poll<boolean> {
  const name = readVariable("NOTIFY_SOCKET");
  if (name === "") return false;
  if (trySend(name, message)) return true;
  backoff.wait(cx, sends.reason);
  return PENDING;
}
