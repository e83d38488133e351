import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { now, PENDING, sleep, timeout, TimeoutError, UsageError } from "@pendant/futures";
import {
  copy,
  Duplex,
  LimitError,
  pipe,
  Reader,
  StreamError,
  TextBuilder,
  Writer,
} from "@pendant/streams";
import { ScriptedSink, ScriptedSource } from "@pendant/streams/testing";
import { attempt, blockingRun, scope } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { CountingContext } from "../../../test-support/counting-context.ts";
import { ACCEPTED, CLOSED, rejects, scripted, TIMEOUT } from "./support.ts";

const HOLD = { hold: true };

function writerOver(steps, options?) {
  const sink = new ScriptedSink(steps);
  return { sink, writer: new Writer(sink, options) };
}

test("a write reaches a ready sink within the call", () => {
  const { sink, writer } = writerOver([{ take: 1 }], { newline: "\r\n" });
  writer.write("é");
  writer.writeLine("😀 and a line that is longer than a short one");
  writer.writeLine();
  assert.equal(sink.text, "é😀 and a line that is longer than a short one\r\n\r\n");
});

test("a write owns its bytes, whether it is accepted or has to wait", async () => {
  const { sink, writer } = writerOver([HOLD], { capacity: 2 });
  const buffer = Buffer.from("ab");
  writer.write(buffer);
  writer.write(buffer.fill("c"));
  buffer.fill("x");
  sink.resume();
  await writer.close();
  assert.equal(sink.text, "abcc");
});

test("a write that times out or is dropped while waiting has written nothing", () =>
  simulate(function* () {
    const { sink, writer } = writerOver([{ delay: 100 }], { capacity: 4, timeout: 10 });
    assert.deepEqual(yield* writer.write("abc"), ACCEPTED);
    assert.deepEqual(yield* writer.write("no"), TIMEOUT);
    assert.equal((yield* timeout(writer.write("no"), 5)).ok, false);
    writer.write("no").drop();
    assert.deepEqual(writer.tryWrite("no"), TIMEOUT);
    assert.deepEqual(writer.tryWrite("d"), ACCEPTED);
    assert.deepEqual(yield* writer.write(""), ACCEPTED);
    assert.deepEqual(yield* writer.write("ef", { timeout: 1000 }), ACCEPTED);
    assert.deepEqual([sink.text, now()], ["abcdef", 100]);
  }));

test("a write that is dropped between its wake and its poll has written nothing", async () => {
  const { sink, writer } = writerOver([HOLD], { capacity: 1 });
  const cx = new CountingContext();
  writer.write("a");
  const cancelled = writer.write("b");
  assert.equal(cancelled.pend(cx), PENDING);
  writer.write("c");
  sink.resume();
  await sleep(1);
  assert.ok(cx.wakes > 0);
  cancelled.drop();
  assert.equal(sink.text, "ac");
});

test("a small write does not overtake a large one that waits", async () => {
  const { sink, writer } = writerOver([HOLD], { capacity: 4 });
  for (const text of ["a", "larger than the buffer", "b"]) writer.write(text);
  sink.resume();
  await writer.flush();
  assert.equal(sink.text, "alarger than the bufferb");
});

test("too much, in one write or in those waiting, is refused at the call", () => {
  const { writer } = writerOver([HOLD], { capacity: 1, maxLength: 200 });
  assert.throws(() => writer.write("é".repeat(101)), LimitError);
  for (let i = 0; i < 4; i++) writer.write("x");
  assert.throws(() => writer.write("x"), LimitError);
  writer.abort();
});

test("flush waits for the writes before it and for the sink, not for later ones", () =>
  simulate(function* () {
    const steps = [{ delay: 10 }, { take: 2 }, { delay: 10 }, { take: 1 }, HOLD];
    const { sink, writer } = writerOver(steps, { capacity: 1 });
    writer.write("a");
    writer.write("b");
    assert.deepEqual(yield* writer.flush({ timeout: 15 }), TIMEOUT);
    const flush = writer.flush();
    writer.write("cd");
    assert.deepEqual(yield* flush, { status: "flushed" });
    assert.deepEqual([sink.text, now()], ["abc", 20]);
    writer.abort();
  }));

test("closing goes on after a timeout or a drop", () =>
  simulate(function* () {
    const { sink, writer } = writerOver([{ delay: 50 }], { capacity: 1 });
    writer.write("a");
    writer.write("b");
    assert.deepEqual(yield* writer.close({ timeout: 10 }), TIMEOUT);
    writer.close().drop();
    assert.equal(writer.state, "closing");
    assert.ok((yield* attempt(writer.write("late"))).error instanceof StreamError);
    yield* sleep(41);
    assert.deepEqual([sink.text, sink.flushes, sink.state, writer.state], [
      "ab",
      1,
      "closed",
      "closed",
    ]);
    assert.deepEqual(yield* writer.close(), CLOSED);
  }));

test("a background failure is thrown by the next call, and not again by close", async () => {
  const error = new Error("disk full");
  const { sink, writer } = writerOver([HOLD, { error }]);
  assert.deepEqual(await writer.write("a"), ACCEPTED);
  sink.resume();
  await sleep(1);
  assert.deepEqual([writer.state, sink.state], ["failed", "aborted"]);
  await rejects(writer.write("b"), error);
  await rejects(writer.flush(), error);
  assert.throws(() => writer.tryWrite("c"), error);
  assert.deepEqual(await writer.close(), CLOSED);
});

test("close throws a failure that only unwatched writes met", async () => {
  const error = new Error("disk full");
  const { writer } = writerOver([{ error }]);
  writer.write("a");
  writer.write("b");
  await rejects(writer.close(), error);
});

test("abort discards, and fails every call that waits", async () => {
  const { sink, writer } = writerOver([HOLD], { capacity: 1 });
  writer.write("a");
  const waiting = [writer.write("b"), writer.flush()].map((call) => rejects(call, StreamError));
  writer.abort();
  writer.abort();
  await Promise.all(waiting);
  assert.deepEqual([sink.text, sink.state, writer.state], ["", "aborted", "closed"]);
});

test("a close that an abort cuts short does not pass for a delivery", async () => {
  const { writer } = writerOver([HOLD]);
  writer.write("a");
  const closing = rejects(writer.close(), StreamError);
  writer.abort();
  await closing;
  assert.deepEqual(await writer.close(), CLOSED);
});

test("a scope delivers what its writer accepted, for as long as bytes move", async () => {
  const steps = [..."abc"].flatMap(() => [{ delay: 8 }, { take: 1 }]);
  const { sink, writer } = writerOver(steps, { timeout: 10 });
  await simulate(scope(function* (s) {
    yield* s.use(writer).write("abc");
  }));
  assert.deepEqual([sink.text, sink.state], ["abc", "closed"]);
});

test("disposing a writer that is stuck past its timeout reports the loss", async () => {
  const { sink, writer } = writerOver([{ take: 1 }, HOLD], { timeout: 10 });
  const program = scope(function* (s) {
    yield* s.use(writer).write("abc");
  });
  await assert.rejects(simulate(program), { name: "StreamError", message: /2 accepted bytes/ });
  assert.equal(sink.state, "aborted");
});

test("a pipe works under an executor that never returns to the event loop", () => {
  const { reader, writer } = pipe({ capacity: 2 });
  const text = blockingRun(scope(function* (s) {
    s.spawn(function* () {
      yield* writer.write("abcdef");
      yield* writer.write("ghi");
      yield* writer.close();
    });
    return (yield* reader.readAllText()).data;
  }));
  assert.equal(text, "abcdefghi");
});

test("closing a pipe's reader fails its writer", async () => {
  const { reader, writer } = pipe();
  await reader.close();
  await rejects(writer.write("a"), StreamError);
});

test("a text builder gives what was written since it was last asked", () => {
  const builder = new TextBuilder();
  builder.writeLine("\ufeffstrøm");
  builder.write(Uint8Array.of(0xc2));
  assert.equal(builder.takeString(), "\ufeffstrøm\n");
  builder.write(Uint8Array.of(0xb0));
  assert.equal(builder.takeString(), "°");
});

test("a copy that is cut short goes on exactly where it stopped", () =>
  simulate(function* () {
    const reader = scripted(["head\nab", "cd", { delay: 30 }, "ef"]);
    const { sink, writer } = writerOver([{ delay: 10 }], { capacity: 2 });
    yield* reader.readLine();
    assert.equal((yield* timeout(copy(reader, writer), 5)).ok, false);
    assert.equal((yield* timeout(copy(reader, writer), 10)).ok, false);
    assert.equal(yield* copy(reader, writer), 2);
    assert.deepEqual([sink.text, sink.flushes, writer.isOpen], ["abcdef", 1, true]);
  }));

test("copy throws if a stream's own timeout passes", () =>
  simulate(function* () {
    const { error } = yield* attempt(copy(scripted([HOLD], { timeout: 7 }), new TextBuilder()));
    assert.ok(error instanceof TimeoutError);
  }));

test("a duplex delivers its output before it closes its source", () =>
  simulate(function* () {
    const [source, sink] = [new ScriptedSource([]), new ScriptedSink([{ delay: 10 }])];
    const stream = new Duplex(source, sink);
    stream.writeLine("bye");
    assert.deepEqual(yield* stream.close({ timeout: 5 }), TIMEOUT);
    assert.deepEqual([stream.isOpen, source.isClosed], [false, false]);
    yield* sleep(6);
    assert.deepEqual([sink.text, sink.state, source.isClosed], ["bye\n", "closed", true]);
  }));

test("a duplex does not repeat at close the unplug that a read has thrown", async () => {
  const sink = new ScriptedSink([{ take: 1 }, { error: new Error("cannot drain") }]);
  const stream = new Duplex(new ScriptedSource([{ error: new Error("unplugged") }]), sink);
  await stream.write("?");
  await rejects(stream.read(), /unplugged/);
  assert.deepEqual(await stream.close(), CLOSED);
});

test("a duplex has every method of a writer", () => {
  for (const name of Reflect.ownKeys(Writer.prototype)) {
    assert.ok(name in Duplex.prototype, String(name));
  }
});

test("what is not bytes or text is refused at the call", () => {
  const writer = new TextBuilder();
  assert.throws(() => writer.write([1, 2]), UsageError);
  assert.throws(() => writer.write(undefined), UsageError);
  assert.throws(() => writer.writeLine(5), UsageError);
  assert.throws(() => Writer.to(Reader.from("")), UsageError);
});
