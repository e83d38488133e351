import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe } from "node:test";
import { timeout } from "@pendant/futures";
import { openCan } from "@pendant/hal";
import { fromPromise, sleep } from "@pendant/task";
import { monitor } from "../../../../examples/can/monitor.ts";
import { ERRNO } from "../../src/sys/errno.ts";
import { loadSys, replaceSys } from "../../src/sys/sys.ts";
import { canConformance } from "../conformance/can.ts";
import { failure, inRealTime as test } from "../conformance/support.ts";
import { listening, queuedIn, shell, startIn, vcanIn } from "./can-interfaces.ts";
import { countDescriptors, until } from "./guest.ts";

const ERROR_FRAMES = {
  "no-acknowledge": "20000020#0000000000000000",
  "passive": "20000204#0020000000008005",
  "bus-off": "20000040#0000000000000000",
  "restarted": "20000100#0000000000000000",
};

const read = (path: string) => readFileSync(path, "utf8");

describe("the kernel's CAN sockets", () => {
  canConformance(test, (s, speed) => {
    const { near, far, plugIn, unplug } = speed === "fast" ? vcanIn(s) : queuedIn(s, 100);
    const report = (kind: keyof typeof ERROR_FRAMES) =>
      shell(`cansend ${far} ${ERROR_FRAMES[kind]}`);
    const isUp = () => read(`/sys/class/net/${near}/operstate`) === "up\n";
    return {
      open: (options) => openCan(near, options),
      openPeer: (options) => openCan(far, options),
      report,
      // A controller that is bus-off has no carrier, and nor has one of a pair whose other is down.
      *setBusOff(isOff) {
        if (isOff) yield* fromPromise(until(isUp));
        if (isOff) report("bus-off");
        shell(`ip link set ${far} ${isOff ? "down" : "up"}`);
        yield* fromPromise(until(() => isUp() !== isOff));
        if (!isOff) report("restarted");
      },
      plugIn,
      unplug,
    };
  });

  test("agree with can-utils on every kind of frame", function* (s) {
    const { near } = vcanIn(s);
    const texts = ["123#1122", "00000123#", "7FF#R5", "1FFFFFFF#R", `001##5${"AB".repeat(12)}`];
    const can = s.use(yield* openCan(near));
    const before = Date.now();
    shell(...texts.map((text) => `cansend ${near} ${text}`));
    const frames = yield* can.receiveMany();
    assert.ok(frames.every(({ timestamp }) => before <= timestamp && timestamp < Date.now() + 1));
    assert.deepEqual(
      frames.map((
        f,
      ) => [f.id, f.extended, f.remote, f.requestedLength, f.bitRateSwitch, ...f.data]),
      [
        [0x123, false, false, 0, false, 0x11, 0x22],
        [0x123, true, false, 0, false],
        [0x7ff, false, true, 5, false],
        [0x1fffffff, true, true, 0, false],
        [1, false, false, 0, true, ...Array(12).fill(0xab)],
      ],
    );
    const sender = s.use(yield* openCan(near, { filters: [] }));
    yield* can.close();
    const dump = startIn(s, `exec candump -L -n ${texts.length} ${near}`);
    yield* listening(near, "all");
    for (const frame of frames) yield* sender.send(frame);
    assert.deepEqual((yield* fromPromise(dump)).match(/\S+#\S*/g), texts);
  });

  test("decode each thing that one error frame reports, and its counters", function* (s) {
    const can = s.use(yield* openCan(vcanIn(s).near));
    shell("cansend vcan0 20000224#0020000000008005", "cansend vcan0 20000080#0000000000000000");
    const counters = { transmit: 128, receive: 5 };
    assert.deepEqual(
      (yield* can.errors().receiveMany()).map((error) => [error.kind, error.counters]),
      [["no-acknowledge", counters], ["passive", counters], ["other", undefined]],
    );
  });

  test("say how to bring up an interface that is down, and leave nothing open", function* (s) {
    const { near } = vcanIn(s);
    const warm = s.use(yield* openCan(near));
    const waiting = s.spawn(failure("disconnected", warm.receive()));
    yield* sleep(1);
    const atStart = countDescriptors(/socket/);
    shell(`ip link set ${near} down`);
    for (const error of [yield* waiting, yield* failure("disconnected", openCan(near))]) {
      assert.equal(error.code, "ENETDOWN");
      assert.match(error.message, /`ip link set vcan0 up`/);
    }
    for (const name of ["lo", "can9"]) yield* failure("not-found", openCan(name));
    yield* fromPromise(until(() => countDescriptors(/socket/) <= atStart));
  });

  test("carry the NMEA 2000 example through an unplug", function* (s) {
    const { near, unplug, plugIn } = vcanIn(s);
    const [messages, troubles]: string[][] = [[], []];
    const output = { log: messages.push.bind(messages), error: troubles.push.bind(troubles) };
    s.background(monitor(() => openCan(near), output));
    yield* listening(near, "all");
    unplug();
    yield* fromPromise(until(() => troubles.length > 0));
    plugIn();
    yield* listening(near, "all");
    shell(`cansend ${near} 0DF80507#2007010203040506`, `cansend ${near} 0DF80507#2107FFFFFFFFFFFF`);
    yield* fromPromise(until(() => messages.length > 0));
    assert.match(messages.join(), /^{"pgn":129029,.*"data":"01020304050607"}$/);
  });

  test("do not spin while other sockets keep the queue full", function* (s) {
    const { near } = queuedIn(s, 1);
    const real = loadSys(near);
    const results: number[] = [];
    const calls = real.sockets();
    const send: typeof calls.send = (...args) => results[results.push(calls.send(...args)) - 1];
    using _counted = replaceSys({ ...real, sockets: () => ({ ...calls, send }) });
    while (results.at(-1) !== -ERRNO.ENOBUFS) {
      const other = s.use(yield* openCan(near));
      yield* other.send({ id: 1 });
      while (other.trySend({ id: 1 }));
    }
    const sender = s.use(yield* openCan(near));
    results.length = 0;
    while ((yield* timeout(sender.send({ id: 2 }), 300)).ok) results.length = 0;
    assert.deepEqual(new Set(results), new Set([-ERRNO.ENOBUFS]));
    assert.ok(results.length <= 20, `${results.length} tries`);
  });
});
