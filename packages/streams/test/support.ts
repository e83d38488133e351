import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Reader } from "@pendant/streams";
import { ScriptedSource } from "@pendant/streams/testing";

export const utf8 = (text: string) => new TextEncoder().encode(text);
export const data = (value) => ({ status: "data", data: value });
export const bytes = (...values: number[]) => data(Uint8Array.from(values));
export const line = (text, fragment = false) => ({ status: "data", data: text, fragment });
export const FINISHED = { status: "finished" };
export const TIMEOUT = { status: "timeout" };
export const ACCEPTED = { status: "accepted" };
export const CLOSED = { status: "closed" };

export const scripted = (steps, options?) => new Reader(new ScriptedSource(steps), options);

/** `input` whole, a byte at a time, and cut in two at every place. */
export function* chunkings(input: Uint8Array) {
  yield [input];
  yield [...input].map((byte) => Uint8Array.of(byte));
  for (let at = 1; at < input.length; at++) yield [input.subarray(0, at), input.subarray(at)];
}

export const rejects = (future, expected?) => assert.rejects(future.then(), expected);

export function scratchDirectory() {
  const path = mkdtempSync(join(tmpdir(), "pendant-"));
  return {
    file: (name = "file") => join(path, name),
    [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }),
  };
}

/** Both ends of a loopback TCP connection. */
export async function socketPair() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = net.connect(server.address().port, "127.0.0.1");
  const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "connect")]);
  server.close();
  return [client, accepted];
}
