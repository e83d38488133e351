import { checkOptions } from "@pendant/futures";
import { Duplex } from "../duplex.ts";
import {
  DUPLEX_KEYS,
  type DuplexOptions,
  pick,
  READER_KEYS,
  type ReaderOptions,
  WRITER_KEYS,
  type WriterOptions,
} from "../options.ts";
import { Reader } from "../reader.ts";
import { Writer } from "../writer.ts";
import { WorkerEndpoint } from "./endpoint.ts";
import { EndpointThread } from "./thread.ts";

/** How a worker gets its endpoint from a module. */
export interface WorkerOptions {
  /** The exported function that gives the endpoint. `"default"` by default. */
  readonly name?: string;
  /** Its arguments, which are cloned. */
  readonly args?: readonly unknown[];
}

const KEYS = ["name", "args"] as const;

/**
 * Reads from the `BlockingSource` that a function of `module` gives. The worker starts with the
 * first read, which throws if the source cannot be made.
 *
 * Cancel safety: a read that times out or is cancelled leaves the blocking call running, and what
 * that gives goes to the next read.
 * @throws {UsageError} if `module` is not a full URL, or an option is out of range.
 * @example
 * ```ts
 * // sensor.ts
 * export default (reading: string) => ({ read: () => new TextEncoder().encode(`${reading}\n`) });
 * ```
 * ```ts
 * import assert from "node:assert/strict";
 * import { workerReader } from "@pendant/streams/worker";
 *
 * await using sensor = workerReader(new URL("./sensor.ts", import.meta.url), { args: ["21.5"] });
 * assert.deepEqual(await sensor.readLine(), { status: "data", data: "21.5", fragment: false });
 * ```
 */
export function workerReader(
  module: URL | string,
  options?: WorkerOptions & ReaderOptions,
): Reader {
  checkOptions(options, [...KEYS, ...READER_KEYS], "workerReader");
  return new Reader(endpoint(module, options, ["read"]), pick(options, READER_KEYS));
}

/**
 * Writes to the `BlockingSink` that a function of `module` gives.
 * @throws {UsageError} if `module` is not a full URL, or an option is out of range.
 * @example
 * ```ts
 * // printer.ts
 * import { appendFileSync, writeFileSync } from "node:fs";
 *
 * export default function printer(path: string) {
 *   writeFileSync(path, "");
 *   return { write: (bytes: Uint8Array) => appendFileSync(path, bytes) };
 * }
 * ```
 * ```ts
 * import assert from "node:assert/strict";
 * import { readFile } from "node:fs/promises";
 * import { workerWriter } from "@pendant/streams/worker";
 *
 * const module = new URL("./printer.ts", import.meta.url);
 * const printer = workerWriter(module, { args: ["receipt.txt"] });
 * await printer.writeLine("Total: 12.50");
 * await printer.close();
 * assert.equal(await readFile("receipt.txt", "utf8"), "Total: 12.50\n");
 * ```
 */
export function workerWriter(
  module: URL | string,
  options?: WorkerOptions & WriterOptions,
): Writer {
  checkOptions(options, [...KEYS, ...WRITER_KEYS], "workerWriter");
  return new Writer(endpoint(module, options, ["write"]), pick(options, WRITER_KEYS));
}

/**
 * Reads from and writes to one object that is both. A write waits for a `read()` that is running,
 * so give that a short bound.
 * @throws {UsageError} if `module` is not a full URL, or an option is out of range.
 * @example
 * ```ts
 * // loopback.ts
 * export default function loopback() {
 *   const chunks: Uint8Array[] = [];
 *   return { read: () => chunks.shift(), write: (bytes: Uint8Array) => void chunks.push(bytes) };
 * }
 * ```
 * ```ts
 * import assert from "node:assert/strict";
 * import { workerDuplex } from "@pendant/streams/worker";
 *
 * await using device = workerDuplex(new URL("./loopback.ts", import.meta.url));
 * await device.writeLine("AT");
 * assert.deepEqual(await device.readLine(), { status: "data", data: "AT", fragment: false });
 * ```
 */
export function workerDuplex(
  module: URL | string,
  options?: WorkerOptions & DuplexOptions,
): Duplex {
  checkOptions(options, [...KEYS, ...DUPLEX_KEYS], "workerDuplex");
  const both = endpoint(module, options, ["read", "write"]);
  return new Duplex(both, both, pick(options, DUPLEX_KEYS));
}

function endpoint(
  module: URL | string,
  { name = "default", args = [] }: WorkerOptions = {},
  methods: readonly ("read" | "write")[],
): WorkerEndpoint {
  const thread = new EndpointThread({ module: String(module), name, args, methods });
  return new WorkerEndpoint(thread, methods.includes("read"));
}
