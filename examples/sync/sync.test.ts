import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram } from "../../test-support/runtime.ts";

async function output(file) {
  const { code, stdout, stderr } = await runProgram(new URL(file, import.meta.url));
  assert.equal(code, 0, stderr);
  return stdout.trim().split("\n");
}

test("sensors take turns on a shared bus", async () => {
  const expected = ["heat 1", "wind 1", "rain 1", "heat 2", "wind 2", "rain 2"];
  assert.deepEqual(await output("shared-bus.ts"), expected);
});

test("every sample of a blocking worker arrives", async () => {
  assert.deepEqual(await output("sampling-thread.ts"), ["99 samples, mean 50"]);
});
