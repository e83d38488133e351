import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { pipe, Reader } from "@pendant/streams";
import { BadFrame, cobs, crc16Modbus, lengthPrefixed, slip } from "@pendant/streams/framing";
import type { Codec } from "@pendant/streams/framing";
import { run, withTimeout } from "@pendant/task";
import fc from "fast-check";

const RUNS = { seed: 26, numRuns: 300 };
const MAX = 600;
const bytes = (...values: number[]) => Uint8Array.from(values);
const concat = (parts: Uint8Array[]) => Uint8Array.from(parts.flatMap((part) => [...part]));
const counting = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index);

const START = bytes(0xaa, 0x55);
const checked = lengthPrefixed({ start: START, checksum: crc16Modbus, maxLength: MAX });
const CODECS: Record<string, Codec> = {
  cobs: cobs.withMaxLength(MAX),
  slip: slip.withMaxLength(MAX),
  "a bare length": lengthPrefixed({ maxLength: MAX }),
  "a little length of three bytes": lengthPrefixed({ lengthBytes: 3, byteOrder: "little" }),
  "a start, a length and a CRC": checked,
};

const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0xc0, 0xdb, 0xdc, 0xdd, 0xaa, 0x55, 0xff));
const short = fc.array(byte, { minLength: 1, maxLength: 30 });
// These lie round the length of a full COBS block.
const run254 = fc.tuple(fc.constantFrom(253, 254, 255, 508), fc.array(byte, { maxLength: 2 }))
  .map(([length, rest]) => [...Array(length).fill(7), ...rest]);
const payload = fc.oneof(short, short, run254).map((values) => bytes(...values));
const payloads = fc.array(payload, { minLength: 1, maxLength: 6 });
const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 5 });

/** Every frame of `wire`, which arrives in chunks of these sizes over and over. */
async function decode(codec: Codec, wire: Uint8Array, sizes = [wire.length], maxLength?: number) {
  const chunks = [];
  for (let at = 0; at < wire.length;) {
    chunks.push(wire.slice(at, at += sizes[chunks.length % sizes.length]));
  }
  const reader = Reader.from(chunks, { maxLength });
  const frames = [];
  for (let got; (got = await reader.readFrame(codec)).status === "data";) frames.push(got.data);
  return frames;
}

const goodOf = (frames: unknown[]) => frames.filter((frame) => !(frame instanceof BadFrame));
const reasonsOf = (frames: unknown[]) =>
  frames.flatMap((frame) => frame instanceof BadFrame ? [frame.reason] : []);

for (const [name, codec] of Object.entries(CODECS)) {
  describe(name, () => {
    it("gives back what was encoded, however it is cut", () =>
      fc.assert(
        fc.asyncProperty(payloads, cuts, async (sent, sizes) => {
          assert.deepEqual(await decode(codec, concat(sent.map(codec.encode)), sizes), sent);
        }),
        RUNS,
      ));

    it("loses nothing to a timeout or a cancel inside a frame", async () => {
      const { reader, writer } = pipe();
      const frame = codec.encode(bytes(1, 0, 0xc0));
      for (const byte of frame) {
        assert.equal((await reader.readFrame(codec, { timeout: 0 })).status, "timeout");
        const cancelled = withTimeout(async () => await reader.readFrame(codec), 1);
        await assert.rejects(run(cancelled), { name: "TimeoutError" });
        await writer.write(bytes(byte));
      }
      const got = await run(function* () {
        return yield* reader.readFrame(codec);
      });
      assert.deepEqual(got.data, bytes(1, 0, 0xc0));
    });

    it("refuses to encode what it would not give back", () => {
      assert.throws(() => codec.encode(new Uint8Array(0x10000)), /over the framer's maxLength/);
      assert.throws(() => codec.encode("text" as never), { name: "UsageError" });
    });
  });
}

for (const [name, codec] of Object.entries({ cobs, slip })) {
  describe(`damaged ${name}`, () => {
    it("costs only the frame that the noise runs into", () =>
      fc.assert(
        fc.asyncProperty(short, payloads, cuts, async (noise, sent, sizes) => {
          const wire = concat([bytes(...noise), ...[bytes(1), ...sent].map(codec.encode)]);
          assert.deepEqual((await decode(codec, wire, sizes)).slice(-sent.length), sent);
        }),
        RUNS,
      ));

    it("never passes the end of an oversized frame for a frame, and holds little of it", () =>
      fc.assert(
        fc.asyncProperty(
          fc.array(byte, { minLength: 9, size: "large" }),
          cuts,
          async (long, sizes) => {
            const wire = concat([bytes(...long), bytes(1, 2)].map(codec.encode));
            const frames = await decode(codec.withMaxLength(8), wire, sizes, 40);
            assert.deepEqual(goodOf(frames), [bytes(1, 2)]);
            assert.deepEqual(new Set(reasonsOf(frames)), new Set(["oversized"]));
            const skipped = frames.reduce((sum, frame) => sum + (frame.skipped ?? 0), 0);
            assert.equal(skipped, codec.encode(bytes(...long)).length);
          },
        ),
        RUNS,
      ));

    it("skips spare delimiters, and does not hoard an endless run of them", async () => {
      const frame = codec.encode(bytes(5));
      const after = (count: number) => concat([new Uint8Array(count).fill(frame.at(-1)!), frame]);
      assert.deepEqual(await decode(codec, after(200), [1]), [bytes(5)]);
      assert.deepEqual(goodOf(await decode(codec, after(5000), [100], 300)), [bytes(5)]);
    });
  });
}

describe("a damaged length-prefixed frame", () => {
  // A damaged length may claim this much of what follows, before its CRC can fail.
  const idle = new Uint8Array(MAX + 10);

  it("is reported, and every other frame is found", () =>
    fc.assert(
      fc.asyncProperty(payloads, fc.nat(), fc.nat(), cuts, async (sent, which, where, sizes) => {
        const frames = sent.map(checked.encode);
        const hit = frames[which %= frames.length];
        hit[(where >> 3) % hit.length] ^= 1 << where % 8;
        const got = await decode(checked, concat([...frames, idle]), sizes);
        assert.deepEqual(goodOf(got), sent.toSpliced(which, 1));
        assert.ok(got[which] instanceof BadFrame);
      }),
      RUNS,
    ));

  it("is skipped by its length where there is no start", async () => {
    const codec = lengthPrefixed({ lengthBytes: 1, maxLength: 2, checksum: crc16Modbus });
    const wire = concat([bytes(3, 1, 1, 1, 0, 0), bytes(1, 9, 0, 0), codec.encode(bytes(4))]);
    const expected = [new BadFrame("oversized", 6), new BadFrame("corrupt", 4), bytes(4)];
    assert.deepEqual(await decode(codec, wire, [1]), expected);
  });
});

it("frames look as their definitions say", async () => {
  const pairs: [Codec, number[], number[]][] = [
    [cobs, [], [1, 0]],
    [cobs, [0, 0], [1, 1, 1, 0]],
    [cobs, [0x11, 0x22, 0, 0x33], [3, 0x11, 0x22, 2, 0x33, 0]],
    [cobs, counting(1, 254), [0xff, ...counting(1, 254), 0]],
    [cobs, counting(1, 255), [0xff, ...counting(1, 254), 2, 0xff, 0]],
    [cobs, [...counting(2, 255), 0], [0xff, ...counting(2, 255), 1, 1, 0]],
    [slip, [1, 0xc0, 0xdb], [0xc0, 1, 0xdb, 0xdc, 0xdb, 0xdd, 0xc0]],
    [lengthPrefixed(), [], [0, 0]],
    [lengthPrefixed(), [9], [0, 1, 9]],
    [lengthPrefixed({ lengthBytes: 4, byteOrder: "little" }), [9], [1, 0, 0, 0, 9]],
    [checked, [0, 0, 0], [0xaa, 0x55, 0, 3, 0, 0, 0, ...crcOf(0, 3, 0, 0, 0)]],
  ];
  for (const [codec, plain, wire] of pairs) {
    assert.deepEqual(codec.encode(bytes(...plain)), bytes(...wire));
    assert.deepEqual(await decode(codec, bytes(...wire)), [bytes(...plain)]);
  }
  assert.deepEqual(await decode(cobs, bytes(4, 1, 0)), [new BadFrame("corrupt", 3)]);
  assert.deepEqual(await decode(slip, bytes(1, 0xdb, 0xc0)), [new BadFrame("corrupt", 3)]);
});

function crcOf(...values: number[]) {
  const sum = crc16Modbus(bytes(...values));
  return [sum & 0xff, sum >> 8];
}

it("crc16Modbus has the standard's check value, and is zero over a whole frame", () => {
  assert.equal(crc16Modbus(new TextEncoder().encode("123456789")), 0x4b37);
  fc.assert(
    fc.property(short, (values) => crc16Modbus(bytes(...values, ...crcOf(...values))) === 0),
    RUNS,
  );
});

it("bad arguments are refused", () => {
  for (
    const call of [
      () => slip.encode(bytes()),
      () => cobs.withMaxLength(0),
      () => crc16Modbus([1] as never),
      () => lengthPrefixed({ lengthBytes: 5 as never }),
      () => lengthPrefixed({ lengthBytes: 1, maxLength: 256 }),
      () => lengthPrefixed({ byteOrder: "middle" as never }),
      () => lengthPrefixed({ start: 0xaa as never }),
      () => lengthPrefixed({ checksum: true as never }),
      () => lengthPrefixed({ size: 2 } as never),
    ]
  ) assert.throws(call, { name: "UsageError" }, String(call));
});
