// USB serial devices that take no output, or do not answer. Each test prints how long the event
// loop was kept from turning.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { timeout } from "@pendant/futures";
import { openSerial, type SerialPort } from "@pendant/hal";
import { fromPromise, sleep, type Task } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import { runProgram } from "../../../../test-support/runtime.ts";
import { REQUEST, SERIAL_STRUCT } from "../../src/serial/abi.ts";
import { OPEN_FLAGS } from "../../src/sys/device-file.ts";
import { Struct } from "../../src/sys/struct.ts";
import { loadSys } from "../../src/sys/sys.ts";
import { dataOf } from "../conformance/serial.ts";
import { failure, inRealTime as test } from "../conformance/support.ts";
import type * as jobs from "../programs/serial-jobs.ts";
import { deviceOf, gadgetIn, plugSlowModem, unplugGadget } from "./gadget.ts";
import { countDescriptors, until } from "./guest.ts";

const baudRate = 115_200;
/** The offset of `closing_wait` in `struct serial_struct`. */
const CLOSING_WAIT = 40;
const JOBS = new URL("../programs/serial-jobs.ts", import.meta.url);
const STALLED = new URL("../programs/serial-stalled.ts", import.meta.url);

/** Has the port's close wait for ever, and not 30 s, so that one which is left to wait cannot pass. */
function waitForEver(path: string): void {
  const sys = loadSys(path);
  const fd = sys.open(path, OPEN_FLAGS);
  const serial = new Struct(SERIAL_STRUCT.sizeof);
  assert.equal(sys.ioctl(fd, REQUEST.TIOCGSERIAL, serial.bytes), 0);
  serial.setU16(CLOSING_WAIT, 0);
  assert.equal(sys.ioctl(fd, REQUEST.TIOCSSERIAL, serial.bytes), 0);
  sys.close(fd);
}

/** Opens a port whose device takes nothing, and leaves output stuck in its driver. */
function* stalled(path: string): Task<SerialPort> {
  const port = yield* openSerial(path, { baudRate, closeTimeout: 50 });
  yield* port.write("stale\n");
  assert.equal((yield* port.flush({ timeout: 30 })).status, "timeout");
  return port;
}

/** Runs `work`, and prints the longest time for which the event loop did not turn meanwhile. */
function* printingStall(what: string, work: () => Task<unknown>): Task<void> {
  let [last, longest] = [performance.now(), 0];
  const note = () =>
    [last, longest] = [performance.now(), Math.max(longest, performance.now() - last)];
  const timer = setInterval(note, 1);
  try {
    yield* work();
  } finally {
    clearInterval(timer);
  }
  console.log(`Longest stall, ${what}: ${note()[1].toFixed(1)} ms`);
}

describe("a device that takes no output", () => {
  for (const driver of ["cdc_acm", "option1", "generic"] as const) {
    test(`has it discarded by an abort or a close on ${driver}, and reopens`, function* (s) {
      const gadget = yield* gadgetIn(s, driver);
      waitForEver(gadget.path);
      (yield* stalled(gadget.path)).abort();
      const port = yield* stalled(gadget.path);
      // Long enough for a worker that is not kept to end.
      yield* sleep(1100);
      let again!: SerialPort;
      yield* printingStall(`close and reopen on ${driver}`, function* () {
        assert.match((yield* failure("timeout", port.close())).message, / 6 bytes were not sent/);
        again = s.use(yield* openSerial(gadget.path, { baudRate }));
      });
      const device = yield* deviceOf(s, gadget);
      yield* again.writeLine("fresh");
      assert.equal(yield* dataOf(device.readLine()), "fresh");
    });
  }

  test("does not hold up an exit during the close", function* (s) {
    const { path } = yield* gadgetIn(s, "generic");
    waitForEver(path);
    const { code, stderr } = yield* fromPromise(runProgram(STALLED, ["close", path]));
    assert.equal(code, 0, stderr);
  });

  test(
    "from a lost worker is waited for by an open, which an exit does not wait for",
    function* (s) {
      const gadget = yield* gadgetIn(s, "generic");
      waitForEver(gadget.path);
      const pool = new WorkerPool<typeof jobs>(JOBS, { size: 1 });
      yield* pool.run("stall", gadget.path);
      yield* printingStall("a lost worker, and an open behind its close", function* () {
        yield* pool.terminate();
        yield* fromPromise(until(() => countDescriptors(/ttyUSB/) === 0));
        assert.equal((yield* timeout(openSerial(gadget.path, { baudRate }), 300)).ok, false);
      });
      const { code, stderr } = yield* fromPromise(runProgram(STALLED, ["open", gadget.path]));
      assert.equal(code, 0, stderr);
      const opening = s.spawn(openSerial(gadget.path, { baudRate }));
      // Only this lets the worker's close finish.
      const device = yield* deviceOf(s, gadget);
      assert.equal(yield* dataOf(device.readLine()), "stalled");
      s.use(yield* opening);
    },
  );
});

describe("a modem that does not answer", () => {
  test("holds up no call, and is given the changes in order when it does", function* (s) {
    const modem = s.use(yield* fromPromise(plugSlowModem));
    s.defer(unplugGadget);
    const port = s.use(yield* openSerial(modem.path, { baudRate }));
    modem.isAnswering = false;
    modem.lines.length = 0;
    yield* printingStall("modem lines that get no answer", function* () {
      port.setSignals({ dtr: false });
      yield* sleep(100);
      port.setSignals({ rts: false });
      port.setSignals({ dtr: true });
      const { dtr, rts } = port.getSignals();
      assert.deepEqual([dtr, rts], [true, false]);
      assert.throws(() => port.lineErrors(), { kind: "unsupported" });
      assert.equal((yield* port.read({ timeout: 20 })).status, "timeout");
      assert.equal((yield* timeout(port.flushSignals(), 100)).ok, false);
    });
    modem.isAnswering = true;
    yield* port.flushSignals();
    assert.deepEqual(modem.lines, [2, 0, 1]);
  });
});
