// USB drivers that no emulator has a chip for, scripted from their source, and drivers that hang.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { timeout } from "@pendant/futures";
import { openSerial, type SerialOptions } from "@pendant/hal";
import { type Scope, sleep, type Task } from "@pendant/task";
import { FLAG, SERIAL_ICOUNTER, SERIAL_STRUCT, TERMIOS2 } from "../src/serial/abi.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { dataOf } from "./conformance/serial.ts";
import { failure, inRealTime as test, pattern } from "./conformance/support.ts";
import { FakeDriver, needsLinux, ptyIn } from "./serial-support.ts";

const [IFLAG, LFLAG] = [TERMIOS2.c_iflag / 4, TERMIOS2.c_lflag / 4];
const lacking = () => -ERRNO.ENOTTY;

function* adapter(s: Scope, name: string, release = "6.12.0") {
  const pty = yield* ptyIn(s);
  const driver = s.use(new FakeDriver());
  Object.assign(driver, { name, release });
  const { handlers } = driver;
  handlers.TIOCGDEV = (words) => void (words[0] = (name === "cdc_acm" ? 166 : 188) << 8);
  handlers.TIOCGICOUNT = ["ch341-uart", "pl2303"].includes(name) ? lacking : () => {};
  handlers.TIOCSERGETLSR = name === "ftdi_sio" ? (words) => void (words[0] = 1) : lacking;
  const open = (options?: Partial<SerialOptions>) =>
    openSerial(pty.path, { baudRate: 9600, ...options });
  return { pty, driver, handlers, open };
}

function* until(condition: () => boolean): Task<void> {
  while (!condition()) yield* sleep(1);
}

describe("a USB driver", needsLinux, () => {
  const FLOW = [
    ["cp210x", "6.12.0", "hardware software"],
    ["pl2303", "6.12.0", "hardware software"],
    ["ch341-uart", "6.12.0", ""],
    ["ch341-uart", "6.14.2-arch1", "hardware"],
    ["cdc_acm", "6.12.0", ""],
    ["moschip7720", "6.12.0", "hardware"],
    ["mos7840", "6.12.0", "hardware"],
    ["belkin", "6.12.0", "hardware software"],
  ];
  for (const [name, release, working] of FLOW) {
    test(`${name} on Linux ${release} is given only flow control that it has`, function* (s) {
      const { driver, open } = yield* adapter(s, name, release);
      for (const flowControl of ["hardware", "software"] as const) {
        if (working.includes(flowControl)) yield* (yield* open({ flowControl })).close();
        else {
          const { message } = yield* failure("unsupported", open({ flowControl }));
          assert.ok(message.includes(`${name}, would ignore flowControl`), message);
        }
        assert.equal(driver.open.size, 0);
      }
    });
  }

  test("that drops XON/XOFF, as cp210x does for some chips, gets an error", function* (s) {
    const { driver, handlers, open } = yield* adapter(s, "cp210x");
    handlers.TCSETS2 = (words) => driver.termios.set(words.with(IFLAG, 0));
    const error = yield* failure("unsupported", open({ flowControl: "software" }));
    assert.match(error.message, /does not support flowControl: "software"/);
  });

  test("cp210x is flushed when its chip is empty, and takes other calls meanwhile", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    const port = s.use(yield* open({ baudRate: 300, flowControl: "software" }));
    driver.stuckIn = "TCSBRK";
    yield* port.write(pattern(4096));
    const flushing = s.spawn(port.flush({ timeout: 30_000 }));
    yield* until(() => driver.callsOf("TCSBRK").length > 2);
    port.setSignals({ dtr: false });
    yield* port.flushSignals();
    assert.equal((yield* port.flush({ timeout: 50 })).status, "timeout");
    driver.stuckIn = undefined;
    // By the rate alone, the chip would be allowed 35 s.
    assert.equal((yield* flushing).status, "flushed");
    assert.ok(driver.callsOf("TCSBRK").every(([argument]) => argument !== 0), "0 sends a break");
  });

  for (const name of ["ch341-uart", "pl2303"]) {
    test(`${name} is not flushed before the bytes can have left`, function* (s) {
      const port = s.use(yield* (yield* adapter(s, name)).open());
      const start = performance.now();
      yield* port.write(pattern(48));
      yield* port.flush();
      assert.ok(performance.now() - start >= 48 * 10_000 / 9600);
    });
  }

  for (const name of ["cp210x", "ch341-uart", "pl2303"]) {
    test(`${name} is given time to send by a close, whatever closeTimeout is`, function* (s) {
      const port = yield* (yield* adapter(s, name)).open({ closeTimeout: 0 });
      yield* port.write(pattern(16));
      assert.equal((yield* port.close()).status, "closed");
    });

    test(`${name} gives no count of errors that it does not keep`, function* (s) {
      const port = s.use(yield* (yield* adapter(s, name)).open());
      assert.throws(() => port.lineErrors(), { kind: "unsupported" });
      yield* port.configure({ parity: "even" });
      if (name === "cp210x") assert.equal(port.lineErrors().parity, 0);
      else assert.throws(() => port.lineErrors(), { kind: "unsupported" });
    });

    test(`${name} has its modem lines sampled`, function* (s) {
      const { driver, open } = yield* adapter(s, name);
      const port = s.use(yield* open());
      const change = s.spawn(port.waitForSignalChange());
      yield* until(() => driver.callsOf("TIOCMGET").length > 2);
      driver.lines |= FLAG.TIOCM_RI;
      const expected = { cts: false, dsr: false, dcd: false, ri: true, changed: ["ri"] };
      assert.deepEqual(yield* change, expected);
      s.spawn(failure("closed", port.waitForSignalChange()));
      yield* sleep(1);
      yield* port.close();
    });
  }

  for (const name of ["ftdi_sio", "cp210x", "ch341-uart", "pl2303", "cdc_acm"]) {
    test(`${name} has set and read its lines by the time that the calls return`, function* (s) {
      const { driver, handlers, open } = yield* adapter(s, name);
      const port = s.use(yield* open());
      port.setSignals({ dtr: false });
      assert.equal(driver.lines, FLAG.TIOCM_RTS);
      driver.lines |= FLAG.TIOCM_DSR;
      assert.equal(port.getSignals().dsr, true);
      handlers.TIOCMBIS = lacking;
      assert.throws(() => port.setSignals({ dtr: true }), { kind: "unsupported" });
    });
  }

  test("that counts changes shows a pulse", function* (s) {
    const { handlers, open } = yield* adapter(s, "ftdi_sio");
    const port = s.use(yield* open());
    port.getSignals();
    handlers.TIOCGICOUNT = (words) => void (words[SERIAL_ICOUNTER.cts / 4] = 2);
    assert.deepEqual((yield* port.waitForSignalChange()).changed, ["cts"]);
    assert.equal((yield* timeout(port.waitForSignalChange(), 30)).ok, false);
  });

  test("has low latency only while the port is open", function* (s) {
    const { handlers, open } = yield* adapter(s, "ftdi_sio");
    let flags = 0x40;
    handlers.TIOCGSERIAL = (words) => void (words[SERIAL_STRUCT.flags / 4] = flags);
    handlers.TIOCSSERIAL = (words) => void (flags = words[SERIAL_STRUCT.flags / 4]);
    const port = yield* open({ lowLatency: true });
    assert.equal(flags, 0x2040);
    yield* port.close();
    assert.equal(flags, 0x40);
  });

  test("changes its latency while open, and has it put back by the close", function* (s) {
    const { handlers, open } = yield* adapter(s, "ftdi_sio");
    let flags = 0x2040;
    handlers.TIOCGSERIAL = (words) => void (words[SERIAL_STRUCT.flags / 4] = flags);
    handlers.TIOCSSERIAL = (words) => void (flags = words[SERIAL_STRUCT.flags / 4]);
    const port = yield* open();
    for (const isOn of [false, true, true, false]) {
      assert.deepEqual([yield* port.setLowLatency(isOn), flags], [isOn, isOn ? 0x2040 : 0x40]);
    }
    yield* port.close();
    assert.equal(flags, 0x2040);
  });

  test("is taken at its word with verify: false, and shared with an advisory lock", function* (s) {
    const { driver, handlers, open } = yield* adapter(s, "cdc_acm");
    handlers.TCGETS2 = (words) => words.set(driver.termios.with(TERMIOS2.c_ospeed / 4, 4800));
    const port = s.use(
      yield* open({ flowControl: "hardware", verify: false, exclusive: "advisory" }),
    );
    assert.deepEqual([port.settings.baudRate, port.actualBaudRate], [9600, 4800]);
    assert.deepEqual(driver.callsOf("TIOCEXCL"), []);
  });

  for (const [state, lflag, first] of [["cooked", FLAG.ICANON, "late"], ["raw", 0, "early"]]) {
    test(`that was ${state} has its first line be the ${first} one`, function* (s) {
      const { pty, driver, handlers, open } = yield* adapter(s, "cdc_acm");
      driver.termios[LFLAG] = lflag as number;
      handlers.FIONREAD = (words) => void (words[0] = 6);
      yield* pty.writeLine("early");
      const port = s.use(yield* open());
      yield* pty.writeLine("late");
      assert.equal(yield* dataOf(port.readLine()), first);
    });
  }
});

describe("a driver that hangs", needsLinux, () => {
  test("in an open lets it time out, and then has the port closed", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    driver.stuckIn = "open";
    assert.equal((yield* timeout(open(), 5)).ok, false);
    driver.stuckIn = undefined;
    s.use(yield* open());
    assert.equal(driver.open.size, 1);
  });

  test("in two opens does not let the one that is dropped make the port busy", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    driver.stuckIn = "open";
    const opening = s.spawn(open());
    yield* sleep(50);
    assert.equal((yield* timeout(open(), 1)).ok, false);
    driver.stuckIn = undefined;
    s.use(yield* opening);
    assert.equal(driver.open.size, 1);
  });

  test("in a configure is not read or written, and has a dropped one undone", function* (s) {
    const { pty, driver, open } = yield* adapter(s, "ftdi_sio");
    const port = s.use(yield* open());
    const termios = driver.termios.slice();
    driver.stuckIn = "TCSETS2";
    assert.equal((yield* timeout(port.configure({ baudRate: 300 }), 5)).ok, false);
    yield* pty.writeLine("in");
    yield* port.writeLine("out");
    assert.equal((yield* port.read({ timeout: 20 })).status, "timeout");
    assert.equal(pty.tryRead().status, "timeout");
    driver.stuckIn = undefined;
    assert.equal(yield* dataOf(port.readLine()), "in");
    assert.equal(yield* dataOf(pty.readLine()), "out");
    assert.deepEqual([driver.termios, port.settings.baudRate], [termios, 9600]);
  });

  test("in a configure does not let the undoing of it undo a later one", function* (s) {
    const { driver, open } = yield* adapter(s, "ftdi_sio");
    const port = s.use(yield* open());
    driver.stuckIn = "TCSETS2";
    const dropped = s.background(port.configure({ baudRate: 300, stopBits: 2 }));
    yield* sleep(1);
    const kept = s.spawn(port.configure({ baudRate: 19200 }));
    yield* sleep(1);
    dropped.cancel();
    yield* sleep(1);
    driver.stuckIn = undefined;
    yield* kept;
    yield* port.configure({});
    assert.deepEqual([port.settings.baudRate, port.settings.stopBits], [19200, 1]);
  });

  for (const name of ["ftdi_sio", "cp210x", "ch341-uart", "pl2303", "cdc_acm"]) {
    test(`in setSignals on ${name} has changes, writes and the close kept in order`, function* (s) {
      const { pty, driver, open } = yield* adapter(s, name);
      const port = s.use(yield* open());
      driver.stuckIn = "TIOCMBIC";
      driver.calls.length = 0;
      port.setSignals({ dtr: false, rts: false });
      port.setSignals({ rts: true });
      const { dtr, rts } = port.getSignals();
      assert.deepEqual([dtr, rts], [false, true]);
      yield* port.writeLine("after");
      assert.equal((yield* timeout(port.readSignals(), 10)).ok, false);
      const closing = s.spawn(port.close());
      assert.equal((yield* pty.read({ timeout: 10 })).status, "timeout");
      // It would have waited for the lock that the driver holds.
      assert.deepEqual(driver.callsOf("TIOCMGET"), []);
      driver.stuckIn = undefined;
      assert.equal(yield* dataOf(pty.readLine()), "after");
      yield* closing;
      assert.equal(driver.lines, FLAG.TIOCM_RTS);
    });
  }

  for (const next of ["setSignals", "flushSignals", "readSignals", "close"] as const) {
    test(`in setSignals has the failure thrown once, by ${next}`, function* (s) {
      const { driver, handlers, open } = yield* adapter(s, "cp210x");
      const port = s.use(yield* open());
      driver.stuckIn = "TIOCMBIC";
      handlers.TIOCMBIC = () => -ERRNO.ETIMEDOUT;
      port.setSignals({ dtr: false });
      driver.stuckIn = undefined;
      const { operation } = yield* failure("timeout", function* () {
        if (next === "setSignals") port.setSignals({ rts: true });
        else yield* port[next]();
      });
      assert.equal(operation, "set the modem lines of");
      if (next !== "close") assert.equal((yield* port.readSignals()).dtr, true);
    });
  }

  test("in setSignals has only so many changes kept for it", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    const port = s.use(yield* open());
    driver.stuckIn = "TIOCMBIC";
    for (let count = 0; count < 256; count++) port.setSignals({ dtr: false });
    assert.throws(() => port.setSignals({ dtr: false }), { kind: "timeout" });
    driver.stuckIn = undefined;
    yield* port.flushSignals();
    assert.equal(driver.callsOf("TIOCMBIC").length, 256);
  });

  test("in getSignals has the last reading given, and is asked only once", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    const port = s.use(yield* open());
    driver.stuckIn = "TIOCMGET";
    driver.lines |= FLAG.TIOCM_CTS;
    driver.calls.length = 0;
    for (let count = 0; count < 10; count++) assert.equal(port.getSignals().cts, false);
    driver.stuckIn = undefined;
    assert.equal((yield* port.readSignals()).cts, true);
    assert.equal(driver.callsOf("TIOCMGET").length, 2);
  });

  test("in a close is interrupted after an abort, before the next open", function* (s) {
    const { driver, open } = yield* adapter(s, "pl2303");
    const port = yield* open();
    driver.stuckIn = "close";
    port.abort();
    s.use(yield* open());
    assert.deepEqual([driver.interruptions, driver.open.size], [1, 1]);
  });

  test("in a close that cannot have lost anything has no error", function* (s) {
    const { driver, open } = yield* adapter(s, "cdc_acm");
    const port = yield* open({ closeTimeout: 0 });
    driver.stuckIn = "close";
    assert.equal((yield* port.close()).status, "closed");
  });

  test("in a close that seemed drained has the loss reported", function* (s) {
    const { driver, open } = yield* adapter(s, "cp210x");
    const port = yield* open({ closeTimeout: 0, flowControl: "hardware" });
    driver.stuckIn = "close";
    assert.match((yield* failure("timeout", port.close())).message, /did not send the last bytes/);
    assert.equal(driver.open.size, 0);
  });
});
