import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readSync } from "node:fs";
import process from "node:process";
import { Writable } from "node:stream";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { now, ready, sleep } from "@pendant/futures";
import { openPty } from "@pendant/hal";
import { Duplex, pipe, Reader, Writer } from "@pendant/streams";
import { openWriter } from "@pendant/streams/file";
import { ScriptedSink } from "@pendant/streams/testing";
import { all, attempt, never, race, run, scope, withTimeout } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { runtime } from "../../../test-support/runtime.ts";
import { rejects, scratchDirectory, socketPair } from "./support.ts";

const LOST = { name: "StreamError", message: /accepted bytes were not sent/ };
const dispose = (stream) => stream[Symbol.asyncDispose]();

async function fill(writer) {
  const block = new Uint8Array(32_768);
  let total = 0;
  while ((await writer.write(block, { timeout: 200 })).status === "accepted") total += block.length;
  return total;
}

async function denoPair() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return await Promise.all([Deno.connect(listener.addr), listener.accept()]);
}

/** Disposes `stream` in a task that has been cancelled, and throws what the disposal throws. */
const disposeAfterCancel = (stream) =>
  run(race([sleep(1), scope((s) => (s.use(stream), never()))]));

const OWNERS = {
  "s.use": (writer) => scope((s) => (s.use(writer), sleep(1000))),
  "await using": (writer) => async () => {
    await using _ = writer;
    await sleep(1000);
  },
};

for (const [form, own] of Object.entries(OWNERS)) {
  for (const [cancelAt, endsAt] of [[Infinity, 61_000], [500, 4000], [10_200, 10_500]]) {
    test(`${form} gives up on a stalled sink at ${endsAt}, with a cancel at ${cancelAt}`, () =>
      simulate(function* () {
        const { writer } = pipe({ capacity: 1 });
        yield* writer.write("abc");
        const { error } = yield* attempt(withTimeout(own(writer), cancelAt));
        assert.match((error.errors?.[1] ?? error.cause ?? error).message, /2 accepted bytes/);
        assert.equal(now(), endsAt);
      }));
  }
}

test("disposal waits for a slow sink, and for one that keeps its own limit", () =>
  simulate(function* () {
    const slow = new ScriptedSink([..."abcde"].flatMap(() => [{ delay: 3000 }, { take: 1 }]));
    const own = Object.assign(new ScriptedSink([{ delay: 60_000 }]), { closeTimeout: Infinity });
    for (const sink of [slow, own]) {
      const writer = new Writer(sink);
      yield* writer.write("abcde");
      yield* dispose(writer);
      assert.deepEqual([sink.text, sink.state], ["abcde", "closed"]);
    }
  }));

test("simulated time does not cut short the disposal of a real stream", async () => {
  const writer = Writer.to(
    new Writable({ write: (_chunk, _encoding, done) => setTimeout(done, 20) }),
  );
  await writer.write("a");
  await simulate(() => dispose(writer));
  assert.equal(writer.state, "closed");
});

test("after a cancel, disposal lets go of every kind of stalled endpoint", async () => {
  using directory = scratchDirectory();
  const stalled = {
    async socket() {
      const [near, far] = await socketPair();
      const link = Duplex.over(near);
      await fill(link);
      await rejects(disposeAfterCancel(link), LOST);
      assert.ok(near.destroyed);
      far.destroy();
    },
    async fifo() {
      execFileSync("mkfifo", [directory.file()]);
      const fd = openSync(directory.file(), constants.O_RDONLY | constants.O_NONBLOCK);
      const writer = await openWriter(directory.file());
      await fill(writer);
      await rejects(disposeAfterCancel(writer), LOST);
      await sleep(200);
      // The end comes only once the writer's descriptor is closed.
      while (readSync(fd, new Uint8Array(65_536)) > 0);
      closeSync(fd);
    },
    async terminal() {
      if (process.platform !== "linux") return;
      await using pty = await openPty();
      const writer = await openWriter(pty.path);
      await fill(writer);
      await rejects(disposeAfterCancel(writer), LOST);
    },
    async web() {
      const writer = Writer.to(new WritableStream({ write: () => new Promise(() => {}) }));
      await writer.write("a");
      await rejects(disposeAfterCancel(writer), LOST);
    },
    source: () => dispose(Reader.from(new ReadableStream({ cancel: () => new Promise(() => {}) }))),
    async deno() {
      if (runtime !== "deno") return;
      const [near, far] = await denoPair();
      const link = Duplex.over(near);
      await fill(link);
      await rejects(disposeAfterCancel(link), LOST);
      await assert.rejects(near.read(new Uint8Array(1)), { name: "BadResource" });
      far.close();
    },
  };
  await Promise.all(Object.values(stalled).map((check) => check()));
});

test("a TCP peer that is slow to make room loses nothing, or after a cancel is reset", async () => {
  async function transfer(dispose) {
    const [near, far] = await socketPair();
    const [link, peer] = [Duplex.over(near), Duplex.over(far)];
    const total = await fill(link);
    const disposed = dispose(link).then(() => "closed", ({ name }) => name);
    await Promise.race([disposed, delay(4500)]);
    const read = await peer.readAll({ maxLength: total + 1 })
      .then(({ data }) => data.length === total, ({ code }) => code);
    await peer.close();
    return [await disposed, read];
  }
  assert.deepEqual(await Promise.all([disposeAfterCancel, dispose].map(transfer)), [
    ["StreamError", "ECONNRESET"],
    ["closed", true],
  ]);
});

test("a combinator disposes the streams that its children opened, and no others", async () => {
  const held = pipe();
  const lines = held.reader.lines();
  let fresh;
  await run(scope(function* () {
    const given = [held.reader, held.writer, held, lines].map((value) => ready(value));
    const open = function* () {
      return fresh = yield* ready(pipe());
    };
    yield* attempt(withTimeout(all([...given, open, never()]), 5));
  }));
  assert.deepEqual([fresh.reader.isOpen, fresh.writer.isOpen], [false, false]);
  await held.writer.writeLine("kept");
  assert.equal((await lines.next()).data, "kept");
});

const ENDS = {
  cancel: ({ readable }) => readable.cancel(),
  close: ({ writable }) => writable.close(),
  abort: ({ writable }) => writable.abort(),
  "a failed read": ({ readable }) => assert.rejects(readable.getReader().read()),
  "a bad write": ({ writable }) => assert.rejects(writable.getWriter().write(7)),
};

for (const input of ["cancel", "a failed read"]) {
  for (const output of ["close", "abort", "a bad write"]) {
    for (const order of [[input, output], [output, input]]) {
      test(`web streams free a duplex after ${order.join(" and ")}`, async () => {
        let closes = 0;
        const source = {
          pollRead() {
            throw new Error("unplugged");
          },
          closeRead: () => void closes++,
        };
        const link = new Duplex(source, new ScriptedSink());
        const streams = { readable: link.toReadableStream(), writable: link.toWritableStream() };
        await ENDS[order[0]](streams);
        assert.equal(closes, 0);
        await ENDS[order[1]](streams);
        assert.equal(closes, 1);
      });
    }
  }
}

test("a close or a disposal that nobody waits for is no leak", () =>
  simulate(function* () {
    const { reader, writer } = pipe();
    writer.close();
    dispose(reader);
    yield* sleep(1);
    assert.deepEqual([writer.state, reader.isOpen], ["closed", false]);
  }));
