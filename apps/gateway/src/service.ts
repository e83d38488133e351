import { DeviceError } from "@pendant/hal";
import { keepAlive, notify } from "@pendant/hal/systemd";
import type { Scope, Task } from "@pendant/task";
import { say } from "./status.ts";

/**
 * Tells systemd that the gateway is ready, and feeds its watchdog for as long as `s` lasts. There
 * is no check, since a restart would not mend a port that is silent or unplugged.
 */
export function* reportReady(s: Scope, status: string): Task<void> {
  try {
    yield* notify(`READY=1\nSTATUS=${status}`);
    s.service(keepAlive());
  } catch (error) {
    // NOTIFY_SOCKET may be only inherited. If systemd does wait, this line says why it gave up.
    if (!(error instanceof DeviceError)) throw error;
    say(error.message);
  }
}
