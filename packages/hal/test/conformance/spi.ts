// What every SPI device must do: a simulated one here, and the kernel's spidev in the guest.
import assert from "node:assert/strict";
import { type Future, select, timeout } from "@pendant/futures";
import type { SpiDevice, SpiOptions } from "@pendant/hal";
import { all, type Scope, sleep, yieldNow } from "@pendant/task";
import { bytes, failure, pattern, type TaskTest } from "./support.ts";

/**
 * - loopback sends back what it receives.
 * - memory takes a command and an address when selected, then stores or fetches from there on.
 * - reporter sends the mode bits, word size, delay in µs (2 bytes) and speed (4), low byte first.
 */
export type ChipName = "loopback" | "memory" | "reporter";
export const STORE = 0x02;
export const FETCH = 0x03;

export interface SpiRig {
  open(chip: ChipName, options?: SpiOptions): Future<SpiDevice>;
  unplug(chip: ChipName): void;
}

/** At this speed, three bytes take 300 ms. */
const CRAWL = 80;

function decode(report: Uint8Array) {
  const view = new DataView(report.buffer, report.byteOffset);
  const [mode, bits] = report;
  return { mode, bits, delay: view.getUint16(2, true), speed: view.getUint32(4, true) };
}

export function spiConformance(test: TaskTest, makeRig: (s: Scope) => SpiRig) {
  function* open(s: Scope, chip: ChipName, options?: SpiOptions) {
    return s.use(yield* makeRig(s).open(chip, options));
  }

  test("a transfer is full duplex, from no bytes up to the limit", function* (s) {
    const device = yield* open(s, "loopback");
    for (const length of [0, 1, 3, device.maxTransfer]) {
      assert.deepEqual(yield* device.transfer(pattern(length)), pattern(length));
    }
    assert.deepEqual(yield* device.read(2), bytes(0, 0));
  });

  test("the mode, bit order, chip select, word size and speed reach the chip", function* (s) {
    const rig = makeRig(s);
    const cases: [SpiOptions, number, number, number][] = [
      [{ mode: 1, speed: 250_000, chipSelect: "active-high" }, 0x05, 8, 250_000],
      [{ mode: 2, lsbFirst: true, chipSelect: "active-low", bitsPerWord: 16 }, 0x0a, 16, 1e6],
    ];
    for (const [options, mode, bits, speed] of cases) {
      const device = s.use(yield* rig.open("reporter", options));
      assert.deepEqual(decode(yield* device.read(8)), { mode, bits, delay: 0, speed });
      yield* device.close();
    }
  });

  test("each segment may have its own speed, word size and delay", function* (s) {
    const device = yield* open(s, "reporter");
    const reports = yield* device.transaction([
      { read: 8, speed: 2_000_000, bitsPerWord: 16, delay: 0.25 },
      { write: [1] },
      { transfer: pattern(8) },
    ]);
    assert.deepEqual(reports.map(decode), [
      { mode: 0, bits: 16, delay: 250, speed: 2_000_000 },
      { mode: 0, bits: 8, delay: 0, speed: 1_000_000 },
    ]);
  });

  test("segments share one chip select, unless one asks to deselect", function* (s) {
    const device = yield* open(s, "memory");
    yield* device.transaction([{ write: [STORE, 8] }, { write: [1, 2] }, { write: [3] }]);
    assert.deepEqual(yield* device.writeRead([FETCH, 8], 3), bytes(1, 2, 3));
    const [read] = yield* device.transaction([
      { write: [STORE, 9, 7], deselect: true },
      { write: [FETCH, 8] },
      { read: 3, deselect: true },
    ]);
    assert.deepEqual(read, bytes(1, 7, 3));
  });

  test("more than the limit is refused by name, and split only on request", function* (s) {
    const device = yield* open(s, "memory");
    yield* device.write([STORE, 0, 1]);
    const long = new Uint8Array(5000);
    long.set([STORE, 0, 2]);
    long.set([STORE, 100, 3], 4096);
    const error = yield* failure("unsupported", device.write(long));
    assert.equal(error.code, "EMSGSIZE");
    assert.match(error.message, /5000 bytes .* 4096 .* spidev\.bufsiz/);
    assert.deepEqual(yield* device.writeRead([FETCH, 0], 1), bytes(1));
    // The second piece is a command of its own, which ends by storing 4 at (100 + 901) % 256.
    long[4999] = 4;
    yield* device.write(long, { split: true });
    assert.deepEqual(yield* device.writeRead([FETCH, (100 + 901) % 256], 1), bytes(4));
  });

  test("tasks that share a device get their own answers, and timers run meanwhile", function* (s) {
    const device = yield* open(s, "loopback");
    const slow = device.transaction([{ read: 3, speed: CRAWL }]);
    assert.equal((yield* select({ tick: sleep(1), slow })).key, "tick");
    const sent = Array.from({ length: 32 }, (_, index) => bytes(index, 255 - index));
    assert.deepEqual(yield* all(sent.map((each) => device.transfer(each))), sent);
  });

  test("a second open is busy, and a dropped open holds nothing", function* (s) {
    const rig = makeRig(s);
    const first = yield* timeout(rig.open("loopback"), 0);
    if (first.ok) yield* first.value.close();
    s.use(yield* rig.open("loopback"));
    yield* failure("busy", rig.open("loopback", { mode: 3 }));
  });

  test("a cancel lets a running transfer finish, and a queued one never starts", function* (s) {
    const device = yield* open(s, "memory");
    yield* device.write([STORE, 0, 1, 1]);
    const both = select({
      slow: device.transaction([{ write: [STORE, 0, 2], speed: CRAWL }]),
      queued: device.write([STORE, 1, 2]),
    });
    assert.equal((yield* timeout(both, 0)).ok, false);
    assert.deepEqual(yield* device.writeRead([FETCH, 0], 2), bytes(2, 1));
  });

  test("closing lets the running transfer give its result, and refuses the rest", function* (s) {
    const device = yield* open(s, "loopback", { speed: CRAWL });
    const running = s.spawn(device.transfer([1, 2, 3]));
    const queued = s.spawn(failure("closed", device.read(1)));
    yield* yieldNow();
    yield* device.close();
    assert.deepEqual(yield* running, bytes(1, 2, 3));
    yield* queued;
  });

  test("an unplugged device is disconnected", function* (s) {
    const rig = makeRig(s);
    const device = s.use(yield* rig.open("loopback"));
    rig.unplug("loopback");
    assert.equal((yield* failure("disconnected", device.read(1))).code, "ESHUTDOWN");
    yield* failure("not-found", rig.open("loopback"));
  });
}
