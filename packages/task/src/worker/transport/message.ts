// A structured clone turns a Buffer into a Uint8Array, with all of the pool that it was cut from,
// and keeps little of an error. A message lists those, so that the receiver can repair them.
import { Buffer } from "node:buffer";
import { describeError, type ErrorData, restoreError } from "./error-data.ts";
import type { Reply } from "./protocol.ts";

/** Past this length, listing an array's named properties costs far more than cloning it. */
const LONG_ARRAY = 256;

interface Repairs {
  readonly buffers: Uint8Array[];
  /** A stand-in is a plain object, since Bun 1.2 clones an error anew at each place where it lies. */
  readonly errors: [standIn: object, data: ErrorData][];
  /** Whatever may hold a stand-in. */
  readonly containers: object[];
}

/**
 * Deno searches each message for ports, element by element, which takes milliseconds for a
 * large typed array; it does not look inside a set.
 */
export type Message<T> = Set<[contents: T, repairs?: Repairs]>;

/** Wraps `contents` for a clone that moves `transfers`. It changes nothing in them. */
export function wrapMessage<T extends object>(
  contents: T,
  transfers: readonly object[] = [],
): Message<T> {
  if (!needsRepair(contents, new Set(transfers))) return new Set([[contents]]);
  const packer = new Packer(transfers);
  return new Set([[packer.pack(contents), packer.repairs]]);
}

/** Wraps a failure. Whatever was thrown, the message can be cloned. */
export function wrapThrown(thrown: unknown, isFatal = false): Message<Reply> {
  const packer = new Packer([]);
  const reply: Reply = { ok: false, error: packer.packLossy(thrown), isFatal };
  packer.repairs.containers.push(reply);
  return new Set([[reply, packer.repairs]]);
}

/** Gives what was wrapped, from the clone of its message, or `undefined` for any other message. */
export function unwrapMessage<T>(message: unknown): T | undefined {
  if (!(message instanceof Set)) return undefined;
  const [[contents, repairs]] = message as Message<T>;
  if (repairs === undefined) return contents;
  for (const bytes of repairs.buffers) Object.setPrototypeOf(bytes, Buffer.prototype);
  if (repairs.errors.length > 0) restoreErrors(repairs);
  return contents;
}

function restoreErrors({ errors, containers }: Repairs): void {
  const made = new Map<unknown, Error>(errors.map(([standIn]) => [standIn, new Error()]));
  const restore = (value: unknown): unknown => made.get(value) ?? value;
  for (const [standIn, data] of errors) restoreError(made.get(standIn)!, data, restore);
  for (const container of containers) {
    if (container instanceof Map) {
      const entries = [...container];
      container.clear();
      for (const [key, item] of entries) container.set(restore(key), restore(item));
    } else if (container instanceof Set) {
      const items = [...container];
      container.clear();
      for (const item of items) container.add(restore(item));
    } else {
      for (const [key, item] of Object.entries(container)) {
        Reflect.set(container, key, restore(item));
      }
    }
  }
}

/** Whether `value` holds a Buffer or an error. Plain objects, the usual case, have a fast path. */
function needsRepair(value: object, seen: Set<object>): boolean {
  // Most objects hold no others, and are quicker to look at again than to remember.
  let isSeen = false;
  if (Object.getPrototypeOf(value) === Object.prototype) {
    for (const key in value) {
      const part = value[key as keyof object];
      if (!isObject(part)) continue;
      if (!(isSeen ||= isNew(value, seen))) return false;
      if (needsRepair(part, seen)) return true;
    }
    return false;
  }
  if (ArrayBuffer.isView(value)) return value instanceof Buffer;
  if (isError(value)) return true;
  if (seen.has(value)) return false;
  const parts = partsOf(value);
  if (parts.length > LONG_ARRAY) isSeen = isNew(value, seen);
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i];
    if (!isObject(part)) continue;
    isSeen ||= isNew(value, seen);
    if (needsRepair(part, seen)) return true;
  }
  return false;
}

function isNew(value: object, seen: Set<object>): boolean {
  return seen.size < seen.add(value).size;
}

/** Copies the containers of a value, with a stand-in for each part that needs repair. */
class Packer {
  readonly repairs: Repairs = { buffers: [], errors: [], containers: [] };
  private readonly copies: Map<object, object>;
  private readonly transfers: readonly object[];

  constructor(transfers: readonly object[]) {
    this.transfers = transfers;
    this.copies = new Map(transfers.map((moved) => [moved, moved]));
  }

  pack<T>(value: T): T {
    return isObject(value) ? (this.copies.get(value) ?? this.copy(value)) as T : value;
  }

  /** For what is thrown and what errors hold: an unclonable value becomes its type, as text. */
  packLossy(value: unknown): unknown {
    if (value instanceof Error) return this.copies.get(value) ?? this.copyError(value);
    if (Array.isArray(value) && value.some((item) => item instanceof Error)) {
      return this.copies.get(value) ??
        Object.assign(
          this.rememberContainer(value, value.slice()),
          value.map((item) => this.packLossy(item)),
        );
    }
    try {
      structuredClone(value);
      return this.pack(value);
    } catch {
      return `[unclonable ${typeof value}]`;
    }
  }

  private copy(value: object): object {
    if (value instanceof Buffer) return this.copyBuffer(value);
    if (isError(value)) return this.copyError(value);
    if (ArrayBuffer.isView(value) || !partsOf(value).some(isObject)) {
      return this.remember(value, value);
    }
    if (value instanceof Map) {
      const map = this.rememberContainer(value, new Map());
      for (const [key, item] of value) map.set(this.pack(key), this.pack(item));
      return map;
    }
    if (value instanceof Set) {
      const set = this.rememberContainer(value, new Set());
      for (const item of value) set.add(this.pack(item));
      return set;
    }
    // With no prototype, "__proto__" is a key like any other.
    const fields = this.rememberContainer(value, Array.isArray(value) ? [] : Object.create(null));
    if (Array.isArray(value)) fields.length = value.length;
    for (const [key, item] of Object.entries(value)) fields[key] = this.pack(item);
    return fields;
  }

  private copyError(error: Error): object {
    const standIn = this.remember(error, {});
    this.repairs.errors.push([standIn, describeError(error, (value) => this.packLossy(value))]);
    return standIn;
  }

  private copyBuffer(bytes: Buffer): Uint8Array {
    const { buffer } = bytes;
    const staysView = buffer.byteLength === bytes.length || buffer instanceof SharedArrayBuffer ||
      this.transfers.includes(buffer);
    const standIn = this.remember(bytes, staysView ? bytes : new Uint8Array(bytes));
    this.repairs.buffers.push(standIn);
    return standIn;
  }

  private rememberContainer<T extends object>(value: object, copy: T): T {
    this.repairs.containers.push(copy);
    return this.remember(value, copy);
  }

  private remember<T extends object>(value: object, copy: T): T {
    this.copies.set(value, copy);
    return copy;
  }
}

/** What a clone of `value` would copy along with it, but for a long array's named properties. */
function partsOf(value: object): unknown[] {
  // An array with a hole in the middle may be huge and sparse, so it is not walked by index.
  if (Array.isArray(value) && value.length > LONG_ARRAY && value.length >>> 1 in value) {
    return value;
  }
  if (value instanceof Map) return [...value.keys(), ...value.values()];
  if (value instanceof Set) return [...value];
  return value instanceof Date || value instanceof RegExp ? [] : Object.values(value);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** A clone keeps a `DOMException` whole. */
function isError(value: object): value is Error {
  return value instanceof Error && !(value instanceof DOMException);
}
