import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { UsageError } from "@pendant/futures";
import { EncodingError, Reader } from "@pendant/streams";
import {
  bytes,
  chunkings,
  data,
  FINISHED,
  line,
  rejects,
  scripted,
  TIMEOUT,
  utf8,
} from "./support.ts";

const NOW = { timeout: 0 };

/** Asserts that `input` gives these lines however it is cut up. A piece is written `[text]`. */
async function assertLines(input, expected, options?) {
  const whole = typeof input === "string" ? utf8(input) : input;
  for (const chunks of chunkings(whole)) {
    const lines = await Array.fromAsync(Reader.from(chunks, options).lines());
    assert.deepEqual(lines.map((one) => one.fragment ? [one.data] : one.data), expected);
  }
}

const utf16le = (text) => Buffer.from(text, "utf16le");
const utf16be = (text) => utf16le(text).swap16();

test("LF, CRLF and CR each end a line, wherever the chunks are cut", async () => {
  await assertLines("a\nb\r\nc\rd\n\r\n\re", ["a", "b", "c", "d", "", "", "e"]);
});

test("a final ending adds no empty line, and empty input has none", async () => {
  await assertLines("a\n", ["a"]);
  await assertLines("a\r", ["a"]);
  await assertLines("", []);
});

test("a character that is split between chunks stays whole", async () => {
  await assertLines("2°C\n€😀\n", ["2°C", "€😀"]);
});

test("a fixed ending makes the others ordinary text", async () => {
  await assertLines("a\r\nb\rc\n", ["a\r", "b\rc"], { ending: "\n" });
  await assertLines("a\r\nb\rc\nd\r\r\n\r", ["a", "b\rc\nd\r", "\r"], { ending: "\r\n" });
  await assertLines("a\r\nb\r", ["a", "\nb"], { ending: "\r" });
});

test("keepEnding gives each line with its own ending", async () => {
  await assertLines("a\r\nb\rc\nd\r", ["a\r\n", "b\r", "c\n", "d\r"], { keepEnding: true });
});

test("a line that ends in CR is given at once, and a late LF still belongs to it", async () => {
  const reader = scripted(["OK\r", { timeout: true }, "\n", [0x0a, 1]]);
  assert.deepEqual(await reader.readLine(NOW), line("OK"));
  assert.deepEqual(await reader.read(NOW), TIMEOUT);
  assert.deepEqual(await reader.read(), bytes(0x0a, 1));
});

test("options may change from one line to the next", async () => {
  const reader = Reader.from("1\n2\n3\n4\r\n5\r6\nseven\n");
  for (const text of "123") assert.deepEqual(await reader.readLine(), line(text));
  assert.deepEqual(await reader.readLine({ keepEnding: true }), line("4\r\n"));
  assert.deepEqual(await reader.readLine({ ending: "\n" }), line("5\r6"));
  assert.deepEqual(await reader.readLine({ maxLength: 2 }), line("se", true));
});

test("every piece of an overlong line is a fragment, and the next line is not", async () => {
  await assertLines("abcdefg\r\nok\n", [["abc"], ["def"], ["g"], "ok"], { maxLength: 3 });
  await assertLines("abcdef\nabcd", [["abc"], ["def"], ["abc"], ["d"]], { maxLength: 3 });
});

test("a line of exactly maxLength is whole", async () => {
  await assertLines("abc\r\nabc", ["abc", "abc"], { maxLength: 3 });
  await assertLines("abc\r\n", ["abc"], { maxLength: 3, ending: "\r\n" });
});

test("pieces are cut between characters, and hold at least one", async () => {
  await assertLines("a€😀b\n", [["a€"], ["😀"], ["b"]], { maxLength: 4 });
  await assertLines("A😀b\nB\n", [["A"], ["😀"], ["b"], "B"], { maxLength: 1 });
  await assertLines(utf16le("a😀b\n"), [["a"], ["😀"], ["b"]], {
    maxLength: 4,
    encoding: "utf-16",
  });
});

test("a byte-order mark is dropped at the start, and only there", async () => {
  await assertLines("\ufeffa\n\ufeffb", ["a", "\ufeffb"]);
  await assertLines("\ufeff", []);
  assert.deepEqual(await Reader.from("\ufeff").read(), bytes(0xef, 0xbb, 0xbf));
});

test("UTF-16 is read in either order, and plain utf-16 follows its mark", async () => {
  // The bytes of these two characters include those of LF and CR.
  const text = "\u0a0d\u0d0a\r\n😀\rz";
  const expected = ["\u0a0d\u0d0a", "😀", "z"];
  await assertLines(utf16le(text), expected, { encoding: "utf-16le" });
  await assertLines(utf16be(text), expected, { encoding: "utf-16be" });
  await assertLines(utf16le("\ufeff" + text), expected, { encoding: "utf-16" });
  await assertLines(utf16be("\ufeff" + text), expected, { encoding: "utf-16" });
});

test("a mark that contradicts the named byte order is an error", async () => {
  const reader = Reader.from(utf16be("\ufeffa\n"), { encoding: "utf-16le" });
  await rejects(reader.readLine(), { name: "EncodingError", message: /`encoding`/ });
});

test("a single-byte encoding is read when it is named", async () => {
  await assertLines(Uint8Array.of(0xe5, 0x80, 10, 0xb0), ["å€", "°"], { encoding: "windows-1252" });
});

test("an unknown or multi-byte encoding is refused with the choices", () => {
  for (const encoding of ["ebcdic", "shift_jis", "utf-32"]) {
    assert.throws(() => Reader.from("", { encoding }), { name: "UsageError", message: /utf-16le/ });
  }
});

test("noise spoils only its own line", async () => {
  await assertLines(Uint8Array.of(0x61, 0xe2, 0x82, 10, 0xff, 13, 0x62), [
    "a\ufffd",
    "\ufffd",
    "b",
  ]);
});

test("a fatal reader gives the good lines, then throws and keeps the bad one", async () => {
  const reader = Reader.from([Uint8Array.of(...utf8("a\n".repeat(50)), 0xe5, 10, 0x62)], {
    fatal: true,
  });
  for (let i = 0; i < 50; i++) assert.deepEqual(await reader.readLine(), line("a"));
  await rejects(reader.readLine(), { name: "EncodingError", message: /byte 100 .*`encoding`/ });
  await rejects(reader.readLines(), EncodingError);
  assert.deepEqual(await reader.readUntil(10), { ...bytes(0xe5), delimiter: 10 });
  assert.deepEqual(await reader.readLine(), line("b"));
});

test("raw bytes follow exactly, after any number of lines that are not ASCII", async () => {
  for (let count = 0; count < 40; count++) {
    const reader = Reader.from(
      Buffer.concat([utf8("é😀\r\n".repeat(40)), Uint8Array.of(0xff, 10)]),
    );
    for (let i = 0; i < count; i++) await reader.readLine();
    assert.equal((await reader.readAll()).data.length, 8 * (40 - count) + 2);
  }
});

test("a tail that a failure cuts off is a fragment, and then the failure is thrown", async () => {
  const error = new Error("unplugged");
  const reader = scripted(["whole\ncu", "t", { error }]);
  assert.deepEqual(await reader.readLine(), line("whole"));
  assert.deepEqual(await reader.readLine(), line("cut", true));
  await rejects(reader.readLine(), error);
  await rejects(reader.read(), error);
});

test("a batch holds the whole lines that have arrived, and a fragment comes alone", async () => {
  const reader = scripted(["a\nb\r\nc\nlonger\nd\ne", "\n"], { maxLength: 4 });
  assert.deepEqual(await Array.fromAsync(reader.lineBatches()), [
    line(["a", "b", "c"]),
    line(["long"], true),
    line(["er"], true),
    line(["d"]),
    line(["e"]),
  ]);
});

test("text comes in whole characters, even a byte at a time", async () => {
  for (const chunks of chunkings(utf8("A😀B"))) {
    const blocks = await Array.fromAsync(Reader.from(chunks).textBlocks({ maxLength: 1 }));
    assert.deepEqual(blocks, [data("A"), data("😀"), data("B")]);
  }
});

test("half a character waits out a timeout, and is malformed only at the end", async () => {
  const reader = scripted([[0x41, 0xc2], { timeout: true }, [0xb0, 0xc2]]);
  assert.deepEqual(await reader.readText(), data("A"));
  assert.deepEqual(await reader.readText(NOW), TIMEOUT);
  assert.deepEqual(await reader.readChar(), data("°"));
  assert.deepEqual(await reader.readText(), data("\ufffd"));
  assert.deepEqual(await reader.readText(), FINISHED);
});

test("readAllText gives the rest as it is", async () => {
  assert.deepEqual(await Reader.from(["\ufeffa\r", "\nb"]).readAllText(), data("a\r\nb"));
});

test("a wrong ending is refused", () => {
  assert.throws(() => Reader.from("").readLine({ ending: "crlf" }), UsageError);
});

test("a long line is whole up to the default limit, and past it comes in small pieces", async () => {
  const limit = 4 * 2 ** 20;
  const reader = Reader.from(["x".repeat(limit), "\n", "y".repeat(limit + 1), "\nok\n"]);
  assert.equal((await reader.readLine()).data.length, limit);
  const rest = await Array.fromAsync(reader.lines());
  assert.deepEqual(rest.pop(), line("ok"));
  assert.ok(rest.every((piece) => piece.fragment && piece.data.length <= 65536));
  assert.equal(rest.reduce((sum, piece) => sum + piece.data.length, 0), limit + 1);
});

test("drainLines gives the lines before a failure, which the next read throws", async () => {
  const failure = new Error("gone");
  const reader = Reader.from(function* () {
    yield "a\nb\n";
    throw failure;
  }());
  assert.throws(() => reader.drainLines({ maxLenght: 1 }), UsageError);
  assert.deepEqual(reader.drainLines(), [line("a"), line("b")]);
  assert.deepEqual(reader.drainLines(), []);
  await assert.rejects(async () => await reader.readLine(), failure);
  reader.abort();
  assert.throws(() => reader.drainLines(), /closed/);
});
