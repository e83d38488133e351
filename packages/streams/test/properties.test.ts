import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import fc from "fast-check";
import { PENDING } from "@pendant/futures";
import { ambient } from "@pendant/futures/driver";
import { Reader, Writer } from "@pendant/streams";
import { ScriptedSink, ScriptedSource } from "@pendant/streams/testing";
import { CountingContext } from "../../../test-support/counting-context.ts";
import { utf8 } from "./support.ts";

const SETTINGS = { seed: 5, numRuns: 1500 };
const [CR, LF] = [13, 10];

const piece = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.constantFrom("\n", "\r", "\r\n", "a", "bc\n", ";", "é", "€", "😀").map((
      text,
    ) => [...utf8(text)]),
  },
  fc.integer({ min: 0, max: 255 }).map((byte) => [byte]),
);
// The first byte keeps a byte-order mark from forming there.
const input = fc.array(piece, { maxLength: 80, size: "max" }).map((pieces) =>
  Uint8Array.of(36, ...pieces.flat())
);
const cuts = fc.array(
  fc.tuple(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 200 })), fc.nat(12)),
  { minLength: 1 },
);

function sourceOf(bytes, cuts) {
  const steps = [];
  for (let at = 0, i = 0; at < bytes.length; i++) {
    const [size, delay] = cuts[i % cuts.length];
    steps.push(bytes.subarray(at, at += size), { delay: Math.max(0, delay - 6) });
  }
  return new ScriptedSource(steps);
}

/** Polls on simulated time, and drops the future after `patience` waits. */
function drive(future, cx, patience = Infinity) {
  for (;;) {
    const result = future.pend(cx);
    if (result !== PENDING) return result;
    assert.ok(cx.clock.advanceToNext() || cx.wakes-- > 0, "nothing could wake it");
    if (patience-- === 0) return future.drop(), { status: "cancelled" };
  }
}

const decode = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);

// Each of these checks a result against the unread bytes, and says how many it stands for.

function raw(data, rest) {
  assert.deepEqual(data, rest.slice(0, data.length));
  return data.length;
}

/** U+FFFD hides how many bytes it stands for, so this tries each length. */
function text(data, rest, most) {
  const length = [...rest.keys(), rest.length].findLast((n) =>
    n <= most && decode(rest.subarray(0, n)) === data
  );
  assert.ok(length !== undefined, `${JSON.stringify(data)} is not next`);
  return length;
}

function wholeLine(data, rest, { ending, keepEnding }) {
  const match = (ending === "any" ? /\r\n|\r|\n|$/ : new RegExp(`${ending}|$`)).exec(
    Buffer.from(rest).toString("latin1"),
  );
  const end = match.index + match[0].length;
  assert.equal(data, decode(rest.subarray(0, keepEnding ? end : match.index)));
  return end;
}

const lineRules = fc.record({
  ending: fc.constantFrom("any", "any", "any", "\n", "\r\n", "\r"),
  keepEnding: fc.constantFrom(false, false, true),
});

const READS = {
  read: (reader, n, options) => [reader.read({ ...options, maxLength: n }), raw],
  exact: (
    reader,
    n,
    options,
  ) => [
    reader.readExact(n, options),
    (data, rest) => (assert.equal(data.length, n), raw(data, rest)),
  ],
  peek: (reader, n, options) => [reader.peek(n, options), (data, rest) => raw(data, rest) * 0],
  idle: (reader, n, options) => [reader.readUntilIdle(n, options), raw],
  all: (reader, _, options) => [reader.readAll(options), raw],
  number: (
    reader,
    _,
    options,
  ) => [
    reader.readNumber("uint16", options),
    (data, rest) => raw(Uint8Array.of(data, data >> 8), rest),
  ],
  until: (
    reader,
    _,
    options,
  ) => [reader.readUntil([59, Uint8Array.of(CR, LF)], options), (data, rest, { delimiter }) => {
    assert.ok(!data.includes(59) && !Buffer.from(data).includes("\r\n"));
    return raw(Uint8Array.of(...data, ...delimiter === 59 ? [59] : delimiter), rest);
  }],
  frame: (
    reader,
    n,
    options,
  ) => [
    reader.readFrame(
      (bytes) => bytes.length < n ? undefined : { value: bytes.slice(0, n), length: n },
      options,
    ),
    raw,
  ],
  line: (
    reader,
    _,
    options,
  ) => [reader.readLine(options), (data, rest) => wholeLine(data, rest, options)],
  lines: (
    reader,
    _,
    options,
  ) => [
    reader.readLines(options),
    (lines, rest) =>
      lines.reduce((at, data) => at + wholeLine(data, rest.subarray(at), options), 0),
  ],
  text: (
    reader,
    n,
    options,
  ) => [reader.readText({ ...options, maxLength: n + 3 }), (data, rest) => text(data, rest, n + 3)],
};

const call = fc.record({
  kind: fc.oneof(fc.constant("line"), fc.constantFrom(...Object.keys(READS))),
  n: fc.integer({ min: 1, max: 6 }),
  timeout: fc.constantFrom(Infinity, Infinity, 0, 2, 5),
  patience: fc.constantFrom(Infinity, Infinity, 0, 1),
  repeats: fc.integer({ min: 1, max: 6 }),
  rules: lineRules,
});

test("any mix of reads, timeouts and cancels joins up to the input exactly", () => {
  fc.assert(
    fc.property(input, cuts, fc.array(call, { maxLength: 30 }), (bytes, cuts, calls) => {
      const cx = new CountingContext();
      const reader = new Reader(sourceOf(bytes, cuts));
      let rest = bytes;
      for (const { kind, n, timeout, patience, repeats, rules } of calls) {
        // How far a malformed tail reaches is not to be told from its text.
        if (kind === "text" && decode(rest.subarray(0, n + 7)).includes("\ufffd")) continue;
        const options = { timeout, ...kind.startsWith("line") && rules };
        for (let i = 0; i < (kind === "text" ? 1 : repeats); i++) {
          const [future, check] = READS[kind](reader, n, options);
          const result = drive(future, cx, patience);
          if (result.status === "data") rest = rest.subarray(check(result.data, rest, result));
          assert.equal(cx.hasWakers, false);
        }
      }
      assert.deepEqual(drive(reader.readAll(), cx).data ?? new Uint8Array(0), rest);
    }),
    SETTINGS,
  );
});

test("lines and their pieces do not depend on the chunks, and join up to the text", () => {
  const encodings = fc.constantFrom("utf-8", "utf-8", "utf-16le", "latin1");
  fc.assert(
    fc.property(
      input,
      cuts,
      lineRules,
      fc.integer({ min: 1, max: 30 }),
      encodings,
      (noise, cuts, rules, maxLength, encoding) => {
        const bytes = encoding === "utf-16le" ? Buffer.from(decode(noise), encoding) : noise;
        const linesOf = (source, options) => {
          const cx = new CountingContext();
          const lines = Reader.from(source, { ...options, maxLength, encoding, timeout: 2 })
            .lines();
          const all = [];
          for (let line; (line = drive(lines.next(), cx));) {
            if (line.status === "data") {
              all.push(
                line,
              );
            }
          }
          return all;
        };
        assert.deepEqual(linesOf(sourceOf(bytes, cuts), rules), linesOf(bytes, rules));
        const kept = linesOf(sourceOf(bytes, cuts), { ...rules, keepEnding: true });
        assert.equal(
          kept.map((line) => line.data).join(""),
          new TextDecoder(encoding).decode(bytes),
        );
      },
    ),
    SETTINGS,
  );
});

test("a sink gets exactly the writes that were accepted, in order", () => {
  const steps = fc.array(
    fc.oneof(fc.record({ take: fc.integer({ min: 1, max: 9 }) }), fc.record({ delay: fc.nat(9) })),
    { maxLength: 40, size: "max" },
  );
  const writes = fc.array(
    fc.record({
      text: fc.string({ unit: "grapheme", maxLength: 5 }),
      mode: fc.constantFrom("watched", "unwatched", "try", "flush"),
      timeout: fc.constantFrom(Infinity, 0, 3),
      patience: fc.constantFrom(Infinity, 0),
    }),
    { maxLength: 30, size: "max" },
  );
  fc.assert(
    fc.property(steps, writes, fc.nat(20), (steps, writes, capacity) => {
      const cx = new CountingContext();
      const sink = new ScriptedSink(steps);
      const writer = new Writer(sink, { capacity });
      // A writer takes its clock from the task that calls it.
      ambient.cx = cx;
      using _ = { [Symbol.dispose]: () => ambient.cx = undefined };
      let accepted = "";
      for (const { text, mode, timeout, patience } of writes) {
        if (mode === "flush") {
          const { status } = drive(writer.flush({ timeout }), cx, patience);
          if (status === "flushed") assert.equal(sink.text, accepted);
          continue;
        }
        const write = mode === "try" ? writer.tryWrite(text) : writer.write(text, { timeout });
        const { status = "accepted" } = mode === "watched" ? drive(write, cx, patience) : write;
        if (status === "accepted") accepted += text;
      }
      assert.equal(drive(writer.close(), cx).status, "closed");
      assert.equal(sink.text, accepted);
    }),
    { ...SETTINGS, numRuns: 500 },
  );
});

test("a delimiter is found at any offset, among any bytes", () => {
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 1, maxLength: 40 }), fc.nat(), (bytes, pick) => {
      const delimiter = bytes[pick % bytes.length];
      const { data } = Reader.from(bytes).tryReadUntil(delimiter);
      assert.deepEqual(data, bytes.slice(0, bytes.indexOf(delimiter)));
    }),
    SETTINGS,
  );
});

// The sinks of files and sockets send from the writer's own storage.
test("bytes that a sink is waiting to take stay as they are, whatever is written meanwhile", () => {
  const step = fc.record({ write: fc.integer({ min: 0, max: 20_000 }), take: fc.nat(30_000) });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
      let [held, copy, waiter, count, sent, written] = [undefined, undefined, undefined, 0, 0, 0];
      const writer = Writer.to({
        pollWrite(cx, bytes) {
          waiter = cx;
          if (held === undefined) [held, copy] = [bytes, bytes.slice()];
          if (count === 0) return PENDING;
          assert.equal(Buffer.compare(held, copy), 0);
          assert.equal(held[0], sent % 251);
          const taken = Math.min(count, held.length);
          [held, count, sent] = [undefined, 0, sent + taken];
          return taken;
        },
      }, { capacity: 2 ** 20 });
      for (const { write, take } of steps) {
        writer.tryWrite(new Uint8Array(write).map(() => written++ % 251));
        if (take % 2 === 0) count = take;
        waiter?.wake();
      }
      assert.equal(writer.unsent, written - sent);
      assert.equal(writer.state, "open");
      writer.abort();
    }),
    { ...SETTINGS, numRuns: 100 },
  );
});
