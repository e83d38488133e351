// Runs in the worker, which serves one stream.
import { UsageError } from "@pendant/futures";
import { transfer } from "@pendant/task/worker";
import { describe } from "../options.ts";
import type { BlockingSink, BlockingSource } from "./blocking.ts";

/** Smaller chunks reach the other thread faster as copies. */
const MOVE_FROM = 4096;

let endpoint: BlockingSource & BlockingSink | undefined;

export async function open(
  module: string,
  name: string,
  args: readonly unknown[],
  methods: readonly ("read" | "write")[],
): Promise<void> {
  const make = (await import(module))[name];
  if (typeof make !== "function") {
    throw new UsageError(
      `${module} must export a function that gives the endpoint, as "${name}". ` +
        "The `name` option picks another export.",
    );
  }
  endpoint = await make(...args);
  const missing = methods.find((method) => typeof endpoint?.[method] !== "function");
  if (missing !== undefined) {
    throw new UsageError(`What "${name}" gave has no ${missing}() method.`);
  }
}

export async function read(): Promise<Uint8Array | null> {
  const chunk = await endpoint!.read();
  if (chunk === null) return null;
  if (chunk !== undefined && !(chunk instanceof Uint8Array)) {
    throw new UsageError(`read() must give bytes, null or undefined, not ${describe(chunk)}.`);
  }
  const copy = new Uint8Array(chunk ?? []);
  return copy.length < MOVE_FROM ? copy : transfer(copy);
}

export async function write(bytes: Uint8Array): Promise<number> {
  const { length } = bytes;
  return await endpoint!.write(bytes) ?? length;
}

export async function flush(): Promise<void> {
  await endpoint!.flush?.();
}

export async function close(): Promise<void> {
  await endpoint?.close?.();
}
