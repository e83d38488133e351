import assert from "node:assert/strict";
import { checkOptions } from "@pendant/futures";
import { CHECKS, LONG } from "./checks.ts";
import type { Subject } from "./subject.ts";

const KEYS = ["open", "ends", "live", "backpressure", "breakable"] as const;

/** One named check. It rejects if the endpoint fails it. */
export interface Check {
  /** What the endpoint should do, as a test's title. */
  readonly name: string;
  /** Opens a connection, checks it and releases it. */
  run(): Promise<void>;
}

/**
 * The checks that an endpoint should pass, on real time, to register with any test runner.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { pipe } from "@pendant/streams";
 * import { conformance } from "@pendant/streams/testing";
 *
 * for (const check of conformance({ open: () => pipe() })) {
 *   await assert.doesNotReject(check.run(), check.name);
 * }
 * ```
 */
export function conformance(subject: Subject): Check[] {
  checkOptions(subject, KEYS, "conformance");
  const { ends = true, live = true, backpressure = live, breakable = false } = subject;
  const abilities = { ends, live, backpressure, breakable };
  const checks = CHECKS.filter(([, needs]) => needs.every((need) => abilities[need]));
  return checks.map(([name, , check]) => ({
    name,
    async run() {
      const connection = await subject.open();
      const { reader, writer } = connection;
      const deliver = async (): Promise<void> => {
        if (!live) assert.equal((await writer.close(LONG)).status, "closed");
      };
      try {
        await check({ reader, writer, deliver, sever: () => connection.sever!() });
      } finally {
        writer.abort();
        reader.abort();
        await connection.close?.();
      }
    },
  }));
}
