import { addressOfFunction, type Ffi } from "./ffi/ffi.ts";
import { Struct } from "./struct.ts";

/** Offsets in libc's `struct sigaction`. */
export const SIGACTION = { sizeof: 152, sa_handler: 0 };

/** The last real-time signal, and the first that no libc keeps for itself. */
const [LAST_SIGNAL, FIRST_SIGNAL] = [64, 35];

/**
 * Gives a signal that does nothing but end a thread's wait in the kernel, or 0 if none is free. An
 * ignored signal ends no wait, so its handler is libc's `getpid`. All threads find the same one.
 */
export function claimInterruptSignal(ffi: Ffi): number {
  const sigaction = ffi.bind("sigaction", ["i32", "buffer", "buffer"]);
  const handler = addressOfFunction(ffi, "getpid");
  const current = new Struct(SIGACTION.sizeof);
  const wanted = new Struct(SIGACTION.sizeof);
  wanted.setU64(SIGACTION.sa_handler, handler);
  for (let signal = LAST_SIGNAL; signal >= FIRST_SIGNAL; signal--) {
    if (sigaction(signal, null, current.bytes) !== 0) continue;
    if (![0n, handler].includes(current.u64(SIGACTION.sa_handler))) continue;
    if (sigaction(signal, wanted.bytes, current.bytes) === 0) return signal;
  }
  return 0;
}
