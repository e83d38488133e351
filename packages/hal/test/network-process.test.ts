// What shows only in a process of its own.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import process from "node:process";
import { describe } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { fromPromise, type Scope, sleep, type Task } from "@pendant/task";
import { runtime } from "../../../test-support/runtime.ts";
import { until } from "./conformance/serial.ts";
import { inRealTime as test } from "./conformance/support.ts";
import { Rfc2217Server } from "./rfc2217-server.ts";

const PROGRAM = fileURLToPath(new URL("./programs/network-exit.ts", import.meta.url));
const SOURCE = "--conditions=pendant-source";

/** The flags with which a program may use the network or not, and can load nothing native. */
function flagsFor(net: string[]): string[] {
  if (runtime === "deno") return ["run", "--no-prompt", ...net];
  return runtime === "bun" ? [SOURCE] : [SOURCE, "--permission", "--allow-fs-read=*", ...net];
}

function* output(url: string, way: string, net = ["--allow-net"]): Task<string> {
  const args = [...flagsFor(net), PROGRAM, url, ...way.split(" ")];
  const run = () => promisify(execFile)(process.execPath, args, { timeout: 50_000 });
  return (yield* fromPromise(run)).stdout.trim();
}

/** Acts well after the program has begun to wait, when it would have exited if nothing held it. */
function later(s: Scope, server: Rfc2217Server, act: () => void): void {
  s.background(function* () {
    yield* until(() => server.text.endsWith("\n"));
    yield* sleep(200);
    act();
  });
}

for (const scheme of ["tcp", "rfc2217"]) {
  describe(`a process with a port at ${scheme}://`, () => {
    test("ends with the port open, and needs only the network", function* (s) {
      const server = yield* Rfc2217Server.startIn(s);
      assert.equal(yield* output(server.url.replace("rfc2217", scheme), "idle"), "timeout");
      yield* until(() => server.text === "idle\n");
    });

    test("stays alive for a read", function* (s) {
      const server = yield* Rfc2217Server.startIn(s);
      later(s, server, () => server.send("late\n"));
      assert.equal(yield* output(server.url.replace("rfc2217", scheme), "wait"), "data");
    });
  });
}

for (const system of ["win32 ia32", "darwin arm64", "linux arm"]) {
  test(`a process that claims to be on ${system} can simulate, and use the network`, function* (s) {
    const server = yield* Rfc2217Server.startIn(s);
    assert.equal(yield* output(server.url, `idle ${system}`), "timeout");
  });
}

test("a flush that has timed out does not keep a process alive", function* (s) {
  const server = yield* Rfc2217Server.startIn(s);
  const { negotiate } = server;
  server.negotiate = (verb, option) => server.text === "" ? negotiate(verb, option) : undefined;
  assert.equal(yield* output(server.url, "flush"), "timeout");
});

test("a process stays alive for a modem line on the network", function* (s) {
  const server = yield* Rfc2217Server.startIn(s);
  server.answer = (code, value) => code === 7 ? [0] : value;
  later(s, server, () => server.notify(7, 0x88));
  assert.equal(yield* output(server.url, "signal"), "dcd");
});

describe("a process that may not use the network", { skip: runtime === "bun" && "Bun may" }, () => {
  test("is told which permission it lacks", function* (s) {
    const server = yield* Rfc2217Server.startIn(s);
    // Deno's child_process gives every permission to a command that names none.
    const other = runtime === "deno" ? ["--allow-read"] : [];
    assert.match(yield* output(server.url, "idle", other), /^permission: .* needs --allow-net/);
  });
});
