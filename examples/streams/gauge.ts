// A driver that blocks its thread, as a vendor's synchronous library would.
import type { BlockingSource } from "@pendant/streams/worker";

/** The cells of the shared array through which the examples watch and release the driver. */
export const [IS_READING, MAY_ANSWER, IS_CLOSED] = [0, 1, 2];

export default function gauge(flags: Int32Array, level: number): BlockingSource {
  return {
    read() {
      Atomics.store(flags, IS_READING, 1);
      const hasTimedOut = Atomics.wait(flags, MAY_ANSWER, 0, 100) === "timed-out";
      return hasTimedOut ? undefined : Uint8Array.of(level);
    },
    close() {
      Atomics.store(flags, IS_CLOSED, 1);
    },
  };
}
