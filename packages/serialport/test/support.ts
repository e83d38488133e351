import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import type { TestContext } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { openPty } from "@pendant/hal";

/** Far more than a pseudo-terminal holds, so a write of it waits for the device. */
export const FLOOD = Buffer.from(Array.from({ length: 1 << 19 }, (_, index) => index % 251));

/** The module of a binding: "ours" or "theirs". */
export async function loadBinding(which: string) {
  if (which === "ours") return await import("@pendant/serialport");
  // On Node 26.10 their promises stall until some other callback runs. This supplies one.
  setInterval(() => {}, 2).unref();
  return await import("@serialport/bindings-cpp");
}

/** A pseudo-terminal that is unplugged after the test. */
export async function plugIn(t: TestContext) {
  const device = await openPty();
  t.after(() => device.abort());
  return device;
}

/** Opens a port that is closed after the test. */
export async function openAt(t: TestContext, binding, path: string, options = {}) {
  const port = await binding.open({ path, baudRate: 9600, ...options });
  t.after(() => port.isOpen ? port.close() : undefined);
  return port;
}

/** What one read gives, as text. */
export async function readText(port, length = 1024): Promise<string> {
  const { buffer, bytesRead } = await port.read(Buffer.alloc(length), 0, length);
  return buffer.toString("latin1", 0, bytesRead);
}

/** Reads until there are `length` bytes. */
export async function readExact(port, length: number): Promise<Buffer> {
  const buffer = Buffer.alloc(length);
  for (let at = 0; at < length;) at += (await port.read(buffer, at, length - at)).bytesRead;
  return buffer;
}

/** Checks that nothing settles `promise` for a moment. */
export async function assertWaiting(promise: Promise<unknown>): Promise<void> {
  const ended = promise.then(() => "resolved", (error) => error);
  assert.equal(await Promise.race([ended, delay(40, "waiting")]), "waiting");
}

/** The arguments of the next `event`. Unlike `once`, it does not fail at an "error" event. */
export function next(emitter, event: string): Promise<unknown[]> {
  return new Promise((resolve) => emitter.once(event, (...args) => resolve(args)));
}
