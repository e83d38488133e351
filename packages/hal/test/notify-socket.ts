import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AF_UNIX, SOCK_DGRAM } from "../src/sys/constants.ts";
import { loadSys } from "../src/sys/sys.ts";

/** A socket such as systemd listens on, for the length of the test `t`. */
export function notifySocket(t, { isAbstract = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "notify-"));
  const name = `${isAbstract ? "@" : ""}${join(folder, "socket")}`;
  const sys = loadSys(name);
  const fd = sys.sockets().socket(AF_UNIX, SOCK_DGRAM, 0);
  t.after(() => {
    sys.close(fd);
    rmSync(folder, { recursive: true });
  });
  const path = new TextEncoder().encode(name.replace("@", "\0"));
  assert.equal(sys.sockets().bind(fd, Uint8Array.of(AF_UNIX, 0, ...path)), 0);

  /** The messages that have come since the last call. */
  function take(): string[] {
    const [messages, buffer] = [[], new Uint8Array(8192)];
    for (let length; (length = sys.read(fd, buffer)) >= 0;) {
      messages.push(new TextDecoder("utf-8", { fatal: true }).decode(buffer.subarray(0, length)));
    }
    return messages;
  }
  return { name, take };
}
