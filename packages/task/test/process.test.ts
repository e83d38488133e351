import assert from "node:assert/strict";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { runProgram, startProgram } from "../../../test-support/runtime.ts";

const PROGRAM = new URL("./programs/process.ts", import.meta.url);

/** Runs a program, and calls `react` with each line that it prints. */
async function converse(name, react) {
  const child = startProgram(PROGRAM, [name]);
  const closed = once(child, "close");
  const lines = [];
  for await (const line of createInterface(child.stdout)) {
    lines.push(line);
    react(line, child);
  }
  return { code: (await closed)[0], lines };
}

test("main gives its value, and the process exits with no timer left", async () => {
  const { code, stdout } = await runProgram(PROGRAM, ["value"]);
  assert.deepEqual([code, stdout], [0, "value\n"]);
});

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143]]) {
  test(`${signal} cancels main, which exits with ${code} after its cleanup`, async () => {
    const ending = await converse(
      "service",
      (line, child) => line === "ready" && process.kill(child.pid, signal),
    );
    assert.deepEqual(ending, { code, lines: ["ready", "cleaning", "cleaned"] });
  });
}

test("a second signal ends main at once", async () => {
  const ending = await converse("stuck", (line, child) => {
    setTimeout(() => process.kill(child.pid, "SIGINT"), line === "ready" ? 0 : 150);
  });
  assert.deepEqual(ending, { code: 130, lines: ["ready", "cleaning"] });
});

test("a program that can never wake says what it waits for, and cleans up", async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["deadlock"]);
  assert.deepEqual([code, stdout], [1, "cleaned\n"]);
  assert.match(stderr, /main: waiting for task "client"\n {2}client: waiting for a reply/);
});

for (const [name, message] of [["failure", "broken"], ["unawaited"], ["unjoined"], ["abandoned"]]) {
  test(`an error does not vanish: ${name}`, async () => {
    const { code, stderr } = await runProgram(PROGRAM, [name]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`rror: ${message ?? name}`));
  });
}

test("a cancelled sleep and an endless wait neither hold the process nor fail it", async () => {
  assert.deepEqual(await runProgram(PROGRAM, ["cancelled"]), { code: 0, stdout: "", stderr: "" });
});

test("with frozen intrinsics a cancelled task stops, and the reason is reported", async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["frozen"]);
  assert.deepEqual([code, stdout], [1, "ready\n"]);
  assert.match(stderr, /generator prototype is frozen/);
});

test("long-lived objects keep nothing of short waits, and a parked task is small", async () => {
  const { stdout, stderr } = await runProgram(new URL("./programs/heap.ts", import.meta.url));
  assert.equal(stderr, "");
  const { growth, perParkedTask } = JSON.parse(stdout);
  assert.equal(Object.keys(growth).length, 4);
  for (const [name, bytes] of Object.entries(growth)) {
    assert.ok(bytes < 2 ** 20, `${name}: ${bytes}`);
  }
  assert.ok(perParkedTask < 400, `${perParkedTask} bytes`);
});
