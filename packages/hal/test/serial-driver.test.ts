// What only a UART's driver would show, with the driver scripted.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe } from "node:test";
import { openSerial, type SerialOptions } from "@pendant/hal";
import { type Scope, sleep, type Task } from "@pendant/task";
import { FLAG, TERMIOS2 } from "../src/serial/abi.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { loadSys, type Sys } from "../src/sys/sys.ts";
import { dataOf } from "./conformance/serial.ts";
import { failure, inRealTime as test } from "./conformance/support.ts";
import { FakeDriver, needsLinux, ptyIn } from "./serial-support.ts";

const [IFLAG, CFLAG, OSPEED] = [TERMIOS2.c_iflag / 4, TERMIOS2.c_cflag / 4, TERMIOS2.c_ospeed / 4];

function* uart(s: Scope, more?: Partial<Sys>) {
  const pty = yield* ptyIn(s);
  const driver = s.use(new FakeDriver(more));
  const open = (options?: Partial<SerialOptions>) =>
    openSerial(pty.path, { baudRate: 9600, ...options });
  /** Has the driver alter each termios that it is given. */
  const alter = (change: (termios: Uint32Array) => unknown) => {
    driver.handlers.TCSETS2 = (words) => {
      driver.termios.set(words);
      change(driver.termios);
    };
  };
  return { pty, driver, open, alter };
}

describe("a UART's driver", needsLinux, () => {
  test("is given each framing as the kernel spells it", function* (s) {
    const { driver, open } = yield* uart(s);
    const port = s.use(yield* open());
    // c_cflag and c_iflag in octal, as in the manual: B9600 | CREAD | HUPCL | CLOCAL is 0o6215.
    const cases: [Partial<SerialOptions>, number, number][] = [
      [{}, 0o6275, 0],
      [{ dataBits: 7, parity: "even" }, 0o6655, 0o20],
      [{ dataBits: 5, parity: "odd", stopBits: 2 }, 0o7715, 0o20],
      [{ parity: "mark" }, 0o10000007675, 0o20],
      [{ parity: "space" }, 0o10000006675, 0o20],
      [{ flowControl: "hardware" }, 0o20000006275, 0],
      [{ flowControl: "software" }, 0o6275, 0o12000],
    ];
    const defaults = port.settings;
    for (const [changes, cflag, iflag] of cases) {
      yield* port.configure({ ...defaults, ...changes });
      assert.deepEqual([driver.termios[CFLAG], driver.termios[IFLAG]], [cflag, iflag]);
    }
  });

  test("that substitutes a rate gets an error naming both", function* (s) {
    const { driver, open, alter } = yield* uart(s);
    alter((termios) => termios[OSPEED] = 9600);
    const error = yield* failure("unsupported", open({ baudRate: 250_000 }));
    assert.match(error.message, /cannot make 250000 baud, and chose 9600/);
    assert.equal(driver.open.size, 0);
  });

  test("may round a rate a little", function* (s) {
    const { open, alter } = yield* uart(s);
    alter((termios) => termios[OSPEED] = 115_384);
    assert.equal(s.use(yield* open({ baudRate: 115_200 })).settings.baudRate, 115_200);
  });

  test("that drops a setting leaves the port as it was", function* (s) {
    const { driver, open, alter } = yield* uart(s);
    const port = s.use(yield* open());
    const [termios, settings] = [driver.termios.slice(), port.settings];
    alter((termios) => termios[CFLAG] &= ~FLAG.CMSPAR);
    const error = yield* failure("unsupported", port.configure({ baudRate: 300, parity: "mark" }));
    assert.match(error.message, /does not support parity: "mark"/);
    assert.deepEqual([driver.termios, port.settings], [termios, settings]);
  });

  test("is given RS-485 once, with its delays", function* (s) {
    const { driver, open } = yield* uart(s);
    driver.handlers.TIOCSRS485 = () => {};
    const port = s.use(yield* open({ rs485: { delayBeforeSend: 1, delayAfterSend: 2 } }));
    yield* port.configure({ baudRate: 19_200 });
    assert.deepEqual(driver.callsOf("TIOCSRS485"), [[0b11, 1, 2, 0, 0, 0, 0, 0]]);
  });

  test("that cannot make the RS-485 delays gets an error", function* (s) {
    const { driver, open } = yield* uart(s);
    driver.handlers.TIOCSRS485 = (words) => void words.fill(0, 1);
    yield* failure("unsupported", open({ rs485: { delayBeforeSend: 1 } }));
    assert.deepEqual(driver.callsOf("TIOCSRS485").at(-1), [0, 0, 0, 0, 0, 0, 0, 0]);
    assert.equal(driver.open.size, 0);
  });

  test("keeps DTR low while only RTS changes, and through a close", function* (s) {
    const { driver, open } = yield* uart(s);
    const port = s.use(yield* open({ hangUpOnClose: false }));
    port.setSignals({ dtr: false });
    port.setSignals({ rts: false });
    port.setSignals({ rts: true });
    driver.lines |= FLAG.TIOCM_CD;
    const expected = { dtr: false, rts: true, cts: false, dsr: false, dcd: true, ri: false };
    assert.deepEqual(port.getSignals(), expected);
    assert.equal(driver.termios[CFLAG] & FLAG.HUPCL, 0);
  });

  test("whose queue never empties times out a flush, and then a close", function* (s) {
    const { driver, open } = yield* uart(s);
    driver.handlers.TIOCOUTQ = (words) => void (words[0] = 5);
    const port = yield* open({ flowControl: "hardware", closeTimeout: 20 });
    driver.stuckIn = "close";
    yield* port.write("stuck");
    assert.equal((yield* port.flush({ timeout: 20 })).status, "timeout");
    assert.match((yield* failure("timeout", port.close())).message, /5 bytes were not sent/);
    assert.deepEqual(driver.callsOf("TCFLSH"), [[FLAG.TCOFLUSH]]);
    assert.equal(driver.interruptions, 1);
    assert.equal(driver.open.size, 0);
  });

  test("whose queue empties slowly is waited for, past closeTimeout", function* (s) {
    const { driver, open } = yield* uart(s);
    let queued = 40;
    driver.handlers.TIOCOUTQ = (words) => void (words[0] = queued && queued--);
    const port = yield* open({ closeTimeout: 1 });
    yield* port.write("slow");
    assert.equal((yield* port.close()).status, "closed");
    assert.equal(queued, 0);
  });

  test("gets no new speed until the last bit has left", function* (s) {
    const { driver, open } = yield* uart(s);
    let isEmpty = 0;
    driver.handlers.TIOCSERGETLSR = (words) => void (words[0] = isEmpty);
    const port = s.use(yield* open({ baudRate: 1 }));
    yield* port.write("AT+IPR=115200\r");
    const changing = s.spawn(port.configure({ baudRate: 115_200 }));
    yield* sleep(20);
    assert.equal(driver.termios[OSPEED], 1);
    isEmpty = FLAG.TIOCSER_TEMT;
    yield* changing;
    assert.equal(driver.termios[OSPEED], 115_200);
  });

  test("that never says it is empty is believed only while CTS is low", function* (s) {
    const { driver, open } = yield* uart(s);
    driver.handlers.TIOCSERGETLSR = () => {};
    const port = s.use(yield* open({ flowControl: "hardware" }));
    yield* port.write("x");
    assert.equal((yield* port.flush({ timeout: 100 })).status, "timeout");
    driver.lines |= FLAG.TIOCM_CTS;
    assert.equal((yield* port.flush()).status, "flushed");
  });

  test("is told to end a break when the port is aborted", function* (s) {
    const { driver, open } = yield* uart(s);
    const port = s.use(yield* open());
    s.spawn(failure("closed", port.sendBreak(Infinity)));
    while (driver.callsOf("TIOCSBRK").length === 0) yield* sleep(1);
    port.abort();
    yield* port.close();
    const names = driver.calls.map(([name]) => name).filter((name) => name.endsWith("BRK"));
    assert.deepEqual(names, ["TIOCSBRK", "TIOCCBRK"]);
  });

  test("has its error counts given from the open", function* (s) {
    const { driver, open } = yield* uart(s);
    let counts = [7, 7, 7, 7, 7];
    driver.handlers.TIOCGICOUNT = (words) => words.set(counts, 6);
    const port = s.use(yield* open());
    counts = [8, 9, 10, 11, 12];
    assert.deepEqual(port.lineErrors(), { framing: 1, overrun: 7, parity: 3, breaks: 4 });
  });

  test("may have its reads and writes interrupted by signals", function* (s): Task<void> {
    const real = loadSys("a test");
    let calls = 0;
    const sometimes = (call: Sys["read"]): Sys["read"] => (fd, bytes) =>
      calls++ % 3 < 2 ? -ERRNO.EINTR : call(fd, bytes);
    const { pty, open } = yield* uart(s, {
      read: sometimes(real.read),
      write: sometimes(real.write),
    });
    const port = s.use(yield* open());
    yield* port.write("ping\n");
    yield* pty.writeLine(yield* dataOf(pty.readLine()));
    assert.equal(yield* dataOf(port.readLine()), "ping");
  });

  test("is not taken for unplugged when another program sets VMIN to 0", function* (s) {
    const pty = yield* ptyIn(s);
    const port = s.use(yield* openSerial(pty.path, { baudRate: 9600 }));
    execFileSync("stty", ["-F", pty.path, "min", "0"]);
    assert.equal((yield* port.read({ timeout: 1 })).status, "timeout");
    yield* pty.writeLine("still here");
    assert.equal(yield* dataOf(port.readLine()), "still here");
    pty.abort();
    yield* failure("disconnected", port.read());
  });

  test("that never pauses does not keep drainLines going", function* (s) {
    const { open } = yield* uart(s, { read: (_fd, into) => into.fill(0x0a).length });
    assert.ok(s.use(yield* open()).drainLines().length >= 64 * 1024);
  });

  test("that refuses this user gets an error naming the group", function* (s) {
    const { open } = yield* uart(s, { open: () => -ERRNO.EACCES });
    assert.match((yield* failure("permission", open())).message, /usermod -aG dialout/);
  });
});
