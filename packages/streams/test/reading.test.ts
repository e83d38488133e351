import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { now, PENDING, select, sleep, timeout, UsageError } from "@pendant/futures";
import { LimitError, pipe, Reader, StreamError } from "@pendant/streams";
import { ScriptedSource } from "@pendant/streams/testing";
import { attempt, scope, withTimeout } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { CountingContext } from "../../../test-support/counting-context.ts";
import {
  bytes,
  chunkings,
  CLOSED,
  data,
  FINISHED,
  line,
  rejects,
  scripted,
  TIMEOUT,
  utf8,
} from "./support.ts";

test("read gives what there is, up to maxLength, and then finishes", async () => {
  const reader = scripted([[1, 2, 3], [4]]);
  assert.deepEqual(await reader.read({ maxLength: 0 }), bytes());
  assert.deepEqual(await reader.read({ maxLength: 2 }), bytes(1, 2));
  assert.deepEqual(await reader.read(), bytes(3));
  assert.deepEqual(await reader.read(), bytes(4));
  assert.deepEqual(await reader.read(), FINISHED);
});

test("a read does nothing until it is polled, and asks only for what it needs", async () => {
  const source = new ScriptedSource(["a\n", "b\n"]);
  const read = new Reader(source).readLine();
  assert.equal(source.polls, 0);
  await read;
  assert.equal(source.polls, 1);
});

test("an exact read of a short input finishes, and keeps the rest", async () => {
  const reader = scripted([[1], [2, 3]]);
  assert.deepEqual(await reader.peek(2), bytes(1, 2));
  assert.deepEqual(await reader.readExact(4), FINISHED);
  assert.deepEqual(await reader.readAll(), bytes(1, 2, 3));
  assert.deepEqual(await reader.readAll(), FINISHED);
});

test("a reply that is late for one read is whole for the next", () =>
  simulate(function* () {
    const reader = scripted(["PO", { delay: 80 }, "NG\n"], { timeout: 50 });
    assert.deepEqual(yield* reader.readLine(), TIMEOUT);
    assert.deepEqual(yield* reader.readLine(), line("PONG"));
    assert.equal(now(), 80);
  }));

test("trickling input does not extend a deadline", () =>
  simulate(function* () {
    const reader = scripted([..."abcdefgh"].flatMap((char) => [{ delay: 30 }, char]));
    assert.deepEqual(yield* reader.readExact(8, { timeout: 100 }), TIMEOUT);
    assert.equal(now(), 100);
    assert.deepEqual(yield* reader.readText(), data("abc"));
  }));

test("a read that loses a select, a timeout or its task has consumed nothing", () =>
  simulate(function* () {
    const reader = scripted([..."abc\n"].flatMap((char) => [char, { delay: 10 }]));
    assert.equal((yield* select({ line: reader.readLine(), tick: sleep(5) })).key, "tick");
    assert.equal((yield* timeout(reader.readAll(), 10)).ok, false);
    assert.equal((yield* attempt(withTimeout(reader.readUntil(0), 10))).ok, false);
    assert.deepEqual(yield* reader.readLine(), line("abc"));
  }));

test("a source is told when a wait is withdrawn, and only then", () => {
  const calls = [];
  const cx = new CountingContext();
  let next = PENDING;
  const reader = new Reader({
    pollRead: () => next,
    cancelRead: () => calls.push("cancel"),
    closeRead: () => void calls.push("close"),
  });
  reader.read().drop();
  assert.deepEqual(calls, []);
  const dropped = reader.read({ timeout: 5 });
  dropped.pend(cx);
  dropped.drop();
  assert.deepEqual([calls, cx.hasWakers], [["cancel"], false]);
  const served = reader.read();
  served.pend(cx);
  next = utf8("x");
  served.pend(cx);
  reader.abort();
  reader.abort();
  assert.deepEqual(calls, ["cancel", "close"]);
});

test("a line, a prompt and raw bytes can follow each other", async () => {
  for (const chunks of chunkings(Uint8Array.of(...utf8("OK\r\n> "), 0, 0xfa, 13, 10))) {
    const reader = Reader.from(chunks);
    assert.deepEqual(await reader.readLine(), line("OK"));
    assert.deepEqual(await reader.readUntil("> "), { ...data(""), delimiter: "> " });
    assert.deepEqual(await reader.readExact(4), bytes(0, 0xfa, 13, 10));
  }
});

test("of several delimiters the first to be complete wins, and then the longest", async () => {
  for (const chunks of chunkings(utf8("é ERROR\n1 NOT OK\nabcd rest"))) {
    const reader = Reader.from(chunks);
    const delimiters = ["OK\n", "NOT OK\n", "ERROR\n"];
    assert.deepEqual(await reader.readUntil(delimiters), { ...data("é "), delimiter: "ERROR\n" });
    assert.deepEqual(await reader.readUntil(delimiters), { ...data("1 "), delimiter: "NOT OK\n" });
    assert.deepEqual(await reader.readUntil(["abcd", "bc"]), { ...data("a"), delimiter: "bc" });
    assert.deepEqual(await reader.readUntil(delimiters), FINISHED);
    assert.deepEqual(await reader.readAllText(), data("d rest"));
  }
});

test("a string delimiter is matched in the reader's encoding", async () => {
  const wide = Reader.from(Buffer.from("\ufeff\u3b41\u4100;x", "utf16le").swap16(), {
    encoding: "utf-16",
  });
  assert.equal((await wide.readUntil(";")).data, "\u3b41\u4100");
  const narrow = Reader.from(Uint8Array.of(0x32, 0xb0), { encoding: "latin1" });
  assert.equal((await narrow.readUntil("°")).data, "2");
});

test("a delimiter that is changed between calls is searched for afresh", () => {
  const reader = scripted([[1, 2, 3], { timeout: true }]);
  const delimiter = Uint8Array.of(9);
  assert.deepEqual(reader.tryReadUntil(delimiter), TIMEOUT);
  delimiter[0] = 2;
  assert.deepEqual(reader.tryReadUntil(delimiter), { ...bytes(1), delimiter });
});

test("a reply in fragments is one frame, by its length or by the pause after it", () =>
  simulate(function* () {
    const reply = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    const slowly = reply.flatMap((byte) => [{ delay: 2 }, [byte]]);
    const reader = scripted([...slowly, { delay: 100 }, ...slowly, { delay: 21 }, [0]]);
    assert.deepEqual(yield* reader.readExact(9), bytes(...reply));
    assert.deepEqual(yield* reader.readUntilIdle(20), bytes(...reply));
    assert.equal(now(), 18 + 100 + 18 + 20);
    assert.deepEqual(yield* reader.readUntilIdle(20), bytes(0));
    assert.deepEqual(yield* reader.readUntilIdle(20), FINISHED);
  }));

test("a timeout before the pause keeps the frame so far", () =>
  simulate(function* () {
    const reader = scripted([[1], { delay: 10 }, [2], { hold: true }]);
    assert.deepEqual(yield* reader.readUntilIdle(20, { timeout: 25 }), TIMEOUT);
    assert.deepEqual(yield* reader.readUntilIdle(20), bytes(1, 2));
  }));

test("numbers are read in either byte order, little-endian by default", async () => {
  const cases = {
    int8: -2,
    uint8: 254,
    int16: -300,
    uint16: 65000,
    int32: -7e4,
    uint32: 4e9,
    int64: -(2n ** 60n),
    uint64: 2n ** 63n + 1n,
    float32: 1.5,
    float64: 0.1,
  };
  for (const [type, value] of Object.entries(cases)) {
    const size = type.match(/\d+/)[0] / 8;
    const setter = `set${typeof value === "bigint" ? "Big" : ""}${type[0].toUpperCase()}${
      type.slice(1)
    }`;
    const view = new DataView(new ArrayBuffer(2 * size + 1));
    view[setter](0, value, true);
    view[setter](size, value, false);
    const reader = Reader.from(view);
    assert.deepEqual(await reader.readNumber(type), data(value));
    assert.deepEqual(await reader.readNumber(type, { byteOrder: "big" }), data(value));
    assert.deepEqual(await reader.readNumber("uint16"), FINISHED);
  }
  assert.deepEqual(
    await scripted([[1], [2]], { byteOrder: "big" }).readNumber("uint16"),
    data(258),
  );
});

test("a framer is told how much it has seen, and its view is copied if it keeps it", async () => {
  const seen = [];
  const three = (bytes, count) => {
    seen.push(count);
    return bytes.length < 3 ? undefined : { value: bytes.subarray(0, 3), length: 3 };
  };
  const reader = scripted([[1], { timeout: true }, [2], [3], [4, 5, 6]]);
  assert.deepEqual(reader.tryReadFrame(three), TIMEOUT);
  const frames = [await reader.readFrame(three), await reader.readFrame(three)];
  assert.deepEqual(frames, [bytes(1, 2, 3), bytes(4, 5, 6)]);
  assert.deepEqual(seen, [0, 1, 2, 0]);
});

test("a read past its limit throws, and keeps the data", async () => {
  const limit = { maxLength: 3 };
  const reader = scripted(["abcd;", { hold: true }]);
  await rejects(reader.readAll(limit), LimitError);
  await rejects(reader.readAllText(limit), LimitError);
  await rejects(reader.readUntil(";", limit), LimitError);
  await rejects(reader.readUntilIdle(5, limit), LimitError);
  await rejects(reader.readFrame(() => undefined, limit), LimitError);
  await rejects(reader.readExact(4, limit), LimitError);
  await rejects(reader.readExact(0xffffffff), LimitError);
  assert.equal((await reader.readUntil(";", { maxLength: 4 })).data, "abcd");
});

test("an endless source meets a default limit", async () => {
  const endless = () => new Reader({ pollRead: () => new Uint8Array(65536).fill(1) });
  await rejects(endless().readAll(), LimitError);
  await rejects(endless().readUntil(0), LimitError);
  assert.equal((await endless().readLine()).fragment, true);
});

test("a failure is never a clean end, and what came before it can still be read", async () => {
  const error = new Error("reset");
  const reader = scripted([[1, 2], { error }]);
  await rejects(reader.readAll(), error);
  await rejects(reader.readExact(3), error);
  assert.deepEqual(await reader.read(), bytes(1, 2));
  await rejects(reader.read(), error);
  assert.deepEqual(await reader.close(), CLOSED);
});

test("a source that gives no bytes is an error, not a busy loop", async () => {
  await rejects(new Reader({ pollRead: () => new Uint8Array(0) }).read(), StreamError);
});

test("a second read is refused while one waits, and the first is unharmed", async () => {
  const { reader, writer } = pipe();
  const first = reader.readLine().then();
  await rejects(reader.read(), UsageError);
  assert.throws(() => reader.tryReadLine(), UsageError);
  writer.writeLine("mine");
  assert.deepEqual(await first, line("mine"));
});

test("the try forms give what is there, and never wait", () => {
  const { reader, writer } = pipe();
  assert.deepEqual(reader.tryPeek(), TIMEOUT);
  writer.write("a\nbcd");
  assert.deepEqual(reader.tryReadLine(), line("a"));
  assert.deepEqual(reader.tryReadLine(), TIMEOUT);
  assert.deepEqual(reader.tryReadExact(1), bytes(98));
  assert.deepEqual(reader.tryReadText(), data("cd"));
  writer.close();
  assert.deepEqual(reader.tryRead(), FINISHED);
});

test("discardInput empties the source too, and forgets an LF that it threw away", async () => {
  const { reader, writer } = pipe();
  writer.write("old\r");
  await reader.readLine();
  writer.write("\nstale");
  reader.discardInput();
  writer.write("\n");
  assert.deepEqual(reader.tryRead(), bytes(10));
});

test("a scope closes its reader, after which reads throw", async () => {
  const source = new ScriptedSource(["a\nb\nc\nd\n"]);
  const reader = new Reader(source);
  await simulate(scope(function* (s) {
    s.use(reader);
    yield* reader.readLine();
    yield* reader.readLine();
  }));
  assert.deepEqual([source.isClosed, reader.isOpen], [true, false]);
  await rejects(reader.readLine(), StreamError);
});

test("a source that cannot be closed fails close, once", async () => {
  const error = new Error("stuck");
  const reader = new Reader({ pollRead: () => null, closeRead: () => Promise.reject(error) });
  await rejects(reader.close(), error);
  assert.deepEqual(await reader.close(), CLOSED);
});

test("bad arguments are refused at the call", () => {
  const reader = Reader.from("");
  for (
    const call of [
      () => reader.read(4),
      () => reader.read({ timeout: NaN }),
      () => reader.read({ maxLength: Infinity }),
      () => reader.readExact(-1),
      () => reader.readExact(1.5),
      () => reader.readUntil(""),
      () => reader.readUntil(256),
      () => reader.readUntil([]),
      () => reader.readUntil(["a", 1]),
      () => reader.readUntilIdle("5"),
      () => reader.readNumber("u16"),
      () => Reader.from(42),
      () => Reader.from(null),
    ]
  ) assert.throws(call, UsageError, String(call));
});
