import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { Notification, sleep } from "@pendant/futures";
import { Duplex, pipe, Reader, Writer } from "@pendant/streams";
import { ScriptedSink } from "@pendant/streams/testing";
import { CancelledError, run, withTimeout } from "@pendant/task";
import { line, socketPair, utf8 } from "./support.ts";

/** The two ways in which an async task that has run `start` can go away. */
const endings = {
  async cancel(start) {
    const started = Promise.withResolvers();
    const task = run(async () => {
      const waiting = start();
      started.resolve();
      await waiting;
      await sleep(Infinity);
    });
    await started.promise;
    await sleep(5);
    task.cancel();
    await assert.rejects(task, CancelledError);
  },
  timeout: (start) =>
    assert.rejects(run(withTimeout(async () => (await start(), sleep(Infinity)), 5)), {
      name: "TimeoutError",
    }),
};

const sources = {
  "an async generator": (chunks) => chunks,
  "a Node stream": (chunks) => Readable.from(chunks),
  "a web stream": (chunks) =>
    new ReadableStream({
      pull: async (controller) => controller.enqueue((await chunks.next()).value),
    }, { highWaterMark: 0 }),
};

for (const [ending, runAndLeave] of Object.entries(endings)) {
  test(`one task's ${ending} leaves a shared socket to the next`, async () => {
    const [near, far] = (await socketPair()).map((socket) => Duplex.over(socket));
    await runAndLeave(() => (near.writeLine("first"), near.readLine().then()));
    await far.writeLine("reply");
    await run(async () => {
      await near.writeLine("second");
      assert.deepEqual(await near.readLine(), line("reply"));
    });
    assert.deepEqual([await far.readLine(), await far.readLine()], [line("first"), line("second")]);
    await Promise.all([near.close(), far.close()]);
  });

  test(`one task's ${ending} withdraws its own waiting write, and not another's`, async () => {
    const { reader, writer } = pipe();
    let size = 0;
    while (writer.tryWrite("x".repeat(1024)).status === "accepted") size += 1024;
    let other;
    await runAndLeave(() => {
      const own = writer.writeLine("withdrawn").then();
      other = run(async () => await writer.writeLine("kept"));
      return own;
    });
    await reader.readExact(size);
    assert.deepEqual(await reader.readLine(), line("kept"));
    await other;
  });

  test(`one task's ${ending} does not reach the waits of a sink that it started`, async () => {
    const [gate, written] = [new Notification(), []];
    const writer = Writer.to(
      new WritableStream({
        async write(bytes) {
          await gate.wait();
          written.push(bytes);
        },
      }),
    );
    await sleep(1);
    await runAndLeave(() => writer.write("accepted").then());
    gate.notify();
    await writer.close();
    assert.deepEqual(written, [utf8("accepted")]);
  });

  for (const [kind, wrap] of Object.entries(sources)) {
    test(`one task's ${ending} does not reach the waits of ${kind} that it started`, async () => {
      const gate = new Notification();
      const reader = Reader.from(wrap((async function* () {
        await gate.wait();
        yield "late\n";
      })()));
      await runAndLeave(() => reader.readLine().then());
      gate.notify();
      assert.deepEqual(await run(async () => await reader.readLine()), line("late"));
    });
  }

  test(`one task's ${ending} does not reach the closing that it started`, async () => {
    const gate = new Notification();
    let isClosed = false;
    const writer = new Writer({
      pollWrite: (_, bytes) => bytes.length,
      async closeWrite() {
        await gate.wait();
        isClosed = true;
      },
    });
    await runAndLeave(() => writer.close().then());
    gate.notify();
    await writer.close();
    assert.ok(isClosed);
  });
}

test("a cancel does not cut `await using` short", async () => {
  const sink = new ScriptedSink([{ hold: true }]);
  const writer = new Writer(sink);
  const task = run(async () => {
    await using _ = writer;
    await writer.write("kept");
  });
  while (writer.state === "open") await sleep(1);
  task.cancel();
  const stateAtEnd = task.catch(() => {}).then(() => writer.state);
  await sleep(20);
  sink.resume();
  assert.equal(await stateAtEnd, "closed");
});
