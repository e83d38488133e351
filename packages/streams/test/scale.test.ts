import assert from "node:assert/strict";
import { test } from "node:test";
import { PENDING } from "@pendant/futures";
import { Reader } from "@pendant/streams";
import { runProgram } from "../../../test-support/runtime.ts";

async function measure(kind, mebibytes) {
  const program = new URL("./fixtures/memory.ts", import.meta.url);
  const result = JSON.parse((await runProgram(program, [kind, String(mebibytes)])).stdout);
  assert.equal(result.read, mebibytes);
  return result;
}

for (const kind of ["lines", "unbroken"]) {
  test(`192 MiB of ${kind === "lines" ? kind : "one line"} pass in under 64 MiB`, async () => {
    const { growth } = await measure(kind, 192);
    assert.ok(growth < 64, `grew by ${growth} MiB`);
  });
}

test("keeping one line of each chunk does not keep the chunks", async () => {
  const { growth, kept } = await measure("kept", 64);
  assert.equal(kept, 1024);
  assert.ok(growth < 8, `kept ${growth} MiB`);
});

// Going back over the bytes each time would take 5e11 steps, and so far outlast the test's limit.
const LENGTH = 1_000_000;
const toLf = (bytes, seen) => {
  const end = bytes.indexOf(10, seen);
  return end < 0 ? undefined : { value: bytes.slice(0, end), length: end + 1 };
};
const reads = {
  readLine: (reader) => reader.tryReadLine(),
  readUntil: (reader) => reader.tryReadUntil([Uint8Array.of(10), 0]),
  readFrame: (reader) => reader.tryReadFrame(toLf),
};

for (const [name, read] of Object.entries(reads)) {
  test(`${name} takes linear time over one-byte chunks, with timeouts among them`, () => {
    const [letter, lf] = [Uint8Array.of(120), Uint8Array.of(10)];
    let [polls, given] = [0, 0];
    const reader = new Reader({
      pollRead: () => ++polls % 4 === 0 ? PENDING : given++ < LENGTH ? letter : lf,
    });
    let result;
    do result = read(reader); while (result.status === "timeout");
    assert.equal(result.data.length, LENGTH);
  });
}

test("a writer that has failed can be collected", async () => {
  const { stdout } = await runProgram(new URL("./fixtures/failed-writers.ts", import.meta.url));
  assert.ok(parseInt(stdout) < 10, `${stdout} of 100 were kept`);
});
