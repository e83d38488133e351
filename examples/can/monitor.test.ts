import assert from "node:assert/strict";
import { test } from "node:test";
import { SimulatedCan } from "@pendant/hal/sim";
import { scope, sleep } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import fc from "fast-check";
import { monitor } from "./monitor.ts";
import { Assembler } from "./nmea2000.ts";

const POSITION = 129029;

/** The frames of a fast packet. */
function split(source: number, row: number, message: number[]) {
  const bytes = [message.length, ...message];
  return Array.from({ length: Math.ceil(bytes.length / 7) }, (_, index) => ({
    id: 3 << 26 | POSITION << 8 | source,
    extended: true,
    data: Uint8Array.from(
      { length: 8 },
      (_, at) => at === 0 ? row << 5 | index : bytes[7 * index + at - 1] ?? 0xff,
    ),
  }));
}

test("interleaved fast packets are joined, and one with a frame missing is dropped", () => {
  const message = fc.array(fc.nat(255), { minLength: 7, maxLength: 223, size: "max" });
  fc.assert(
    fc.property(fc.array(message, { minLength: 2, maxLength: 4 }), fc.nat(), (messages, chance) => {
      const rows = messages.map((bytes, index) => split(index >> 1, index, bytes));
      rows[0].splice(chance % rows[0].length, 1);
      const assembler = new Assembler();
      const joined = Array.from({ length: 32 }, (_, at) => rows.flatMap((row) => row[at] ?? []))
        .flat()
        .flatMap((frame) => assembler.add({ ...frame, timestamp: 0, lost: 0 } as never) ?? []);
      const texts = (all: Iterable<number>[]) => all.map((bytes) => [...bytes].join()).sort();
      assert.deepEqual(texts(joined.map(({ data }) => data)), texts(messages.slice(1)));
    }),
    { seed: 26 },
  );
});

test("the monitor prints messages and errors, and survives an unplug", () =>
  simulate(scope(async (s) => {
    const bus = new SimulatedCan();
    const [messages, troubles]: string[][] = [[], []];
    const output = { log: messages.push.bind(messages), error: troubles.push.bind(troubles) };
    const [first, second] = split(7, 1, [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    async function send(...frames: (typeof first)[]) {
      await sleep(5000);
      await using device = await bus.open();
      for (const frame of frames) await device.send(frame);
      await sleep(10);
    }
    s.background(monitor(() => bus.open(), output));
    await send({ id: 0x18ea2301, extended: true, data: Uint8Array.of(0x14, 0xf0, 1) }, first);
    bus.report("passive");
    await sleep(1);
    bus.unplug();
    await sleep(1000);
    bus.plugIn();
    await send(second, first, second);
    assert.deepEqual(messages.map((line) => JSON.parse(line)), [
      { pgn: 59904, priority: 6, source: 1, destination: 0x23, data: "14f001" },
      { pgn: POSITION, priority: 3, source: 7, destination: 255, data: "010203040506070809" },
    ]);
    assert.match(troubles.slice(0, 3).join("\n"), /passive\n.*removed.*\n.*no such device/);
  })));
