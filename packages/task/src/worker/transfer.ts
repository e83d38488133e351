import type { Transferable } from "node:worker_threads";

const marks = new WeakMap<object, readonly object[]>();

/**
 * Marks an argument or a result of a job as moved, not copied, and gives it back. `parts` lists
 * the buffers, typed arrays and ports in it to move; by default, the value itself.
 *
 * A typed array that views only part of its buffer is still copied, since the rest of that buffer
 * may belong to someone else.
 * @example
 * ```ts
 * // jobs.ts
 * export const size = (bytes: Uint8Array) => bytes.length;
 * ```
 * ```ts
 * import assert from "node:assert/strict";
 * import { transfer, WorkerPool } from "@pendant/task/worker";
 *
 * await using pool = new WorkerPool(new URL("./jobs.ts", import.meta.url));
 * const pixels = new Uint8Array(1_000_000);
 * assert.equal(await pool.run("size", transfer(pixels)), 1_000_000);
 * assert.equal(pixels.length, 0); // The bytes have moved to the worker.
 * ```
 */
export function transfer<T extends object>(value: T, parts: readonly object[] = [value]): T {
  marks.set(value, parts.flatMap(movable));
  return value;
}

/** What `transfer` marked among `values`, if anything. A mark serves one job. */
export function takeTransfers(values: readonly unknown[]): Transferable[] | undefined {
  let all: Set<object> | undefined;
  for (const value of values) {
    const parts = typeof value === "object" ? marks.get(value!) : undefined;
    if (parts === undefined) continue;
    marks.delete(value!);
    all = new Set([...all ?? [], ...parts]);
  }
  return all && [...all] as Transferable[];
}

function movable(part: object): object[] {
  if (part instanceof SharedArrayBuffer) return [];
  if (!ArrayBuffer.isView(part)) return [part];
  return part.byteLength === part.buffer.byteLength ? movable(part.buffer) : [];
}
