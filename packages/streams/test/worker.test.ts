import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { sleep, UsageError } from "@pendant/futures";
import { workerReader, workerWriter } from "@pendant/streams/worker";
import { CancelledError, run } from "@pendant/task";
import { CLOSED, FINISHED, line, rejects, scratchDirectory, TIMEOUT } from "./support.ts";

const MODULE = new URL("./fixtures/blocking.ts", import.meta.url);

function gatedReader(ending?) {
  const gate = new Int32Array(new SharedArrayBuffer(12));
  return {
    reader: workerReader(MODULE, { name: "gated", args: [gate, ending] }),
    open: () => (Atomics.store(gate, 0, 1), Atomics.notify(gate, 0)),
    closes: () => Atomics.load(gate, 2),
    async entered() {
      while (Atomics.load(gate, 1) === 0) await sleep(1);
    },
  };
}

test("a cancelled read never resumes its caller, and its data stays in the stream", async () => {
  const { reader, open, entered, closes } = gatedReader();
  const reading = run(function* () {
    yield* reader.readLine();
    assert.fail("resumed");
  });
  await entered();
  reading.cancel();
  await assert.rejects(reading, CancelledError);
  assert.deepEqual(await reader.readLine({ timeout: 5 }), TIMEOUT);
  open();
  assert.deepEqual(await reader.readLine(), line("worker"));
  assert.deepEqual(await reader.readLine(), FINISHED);
  await reader.close();
  assert.equal(closes(), 1);
});

test("a source is closed only after its running call has returned", async () => {
  const { reader, open, entered, closes } = gatedReader();
  reader.tryRead();
  await entered();
  assert.deepEqual([await reader.close({ timeout: 10 }), closes()], [TIMEOUT, 0]);
  open();
  assert.deepEqual([await reader.close(), closes()], [CLOSED, 1]);
});

test("a worker's error is thrown by the read", async () => {
  const { reader, open } = gatedReader("fail");
  open();
  await reader.readLine();
  await rejects(reader.readLine(), { message: "sensor lost", code: "EIO" });
  await reader.close();
});

test("a blocking sink is written, flushed and closed in order", async () => {
  using directory = scratchDirectory();
  const writer = workerWriter(MODULE, { name: "journal", args: [directory.file()] });
  writer.write("a");
  writer.write("b");
  await writer.close();
  assert.equal(readFileSync(directory.file(), "utf8"), "ab<flush><close>");
});

test("a wrong module or export is explained", async () => {
  assert.throws(() => workerReader("./device.ts"), UsageError);
  await using missing = workerReader(MODULE, { name: "absent" });
  await rejects(missing.read(), /must export a function/);
  using directory = scratchDirectory();
  await using sink = workerReader(MODULE, { name: "journal", args: [directory.file()] });
  await rejects(sink.read(), /no read\(\) method/);
});
