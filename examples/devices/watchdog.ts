// The hardware watchdog, which resets the machine unless it is fed.
import { ioctlRequest, openDevice } from "@pendant/hal";
import { type AwaitableTask, currentSignal, scope, sleep } from "@pendant/task";

// From linux/watchdog.h.
const WDIOC_KEEPALIVE = ioctlRequest("read", "W", 5, 4);
const WDIOC_SETTIMEOUT = ioctlRequest("both", "W", 6, 4);
/** Written just before the close, it turns the watchdog off. */
const MAGIC_CLOSE = "V".charCodeAt(0);

/**
 * Feeds the watchdog for as long as `check` passes. A cancel, as at a clean stop, turns it off. If
 * `check` throws or hangs, or the program dies, it stays on and resets the machine.
 */
export function feedWatchdog(
  path: string,
  seconds: number,
  check: () => Promise<void> | void,
): AwaitableTask<never> {
  return scope(async (s): Promise<never> => {
    const watchdog = s.use(await openDevice(path, { access: "write" }));
    let isHealthy = true;
    s.defer(async () => {
      if (isHealthy) await watchdog.write([MAGIC_CLOSE]);
    });
    // The driver answers with the nearest time that it has.
    const limit = Int32Array.of(seconds);
    watchdog.ioctl(WDIOC_SETTIMEOUT, limit);
    for (const signal = currentSignal();;) {
      try {
        await check();
      } catch (error) {
        isHealthy = signal.aborted;
        throw error;
      }
      watchdog.ioctl(WDIOC_KEEPALIVE, new Int32Array(1));
      await sleep(limit[0] * 1000 / 3);
    }
  });
}
