import assert from "node:assert/strict";
import { mkdtempSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, it } from "node:test";
import { CallbackContext, Notification, UsageError } from "@pendant/futures";
import { openPty, openSerial } from "@pendant/hal";
import { all, sleep, type Task } from "@pendant/task";
import fc from "fast-check";
import { FLAG, REQUEST, TERMIOS2 } from "../src/serial/abi.ts";
import { OPEN_FLAGS } from "../src/sys/device-file.ts";
import { loadSys } from "../src/sys/sys.ts";
import { dataOf } from "./conformance/serial.ts";
import { failure, inRealTime as test, pattern } from "./conformance/support.ts";
import { countDescriptors } from "./kernel/guest.ts";
import { needsLinux, ptyIn, termiosOf } from "./serial-support.ts";

const baudRate = 115_200;
/** A runtime's own descriptors come and go with its workers. */
const countFiles = () => countDescriptors(/^\/dev\/pts\/|\/file$/);

describe("opening a port", needsLinux, () => {
  test("sets XON/XOFF and the parity check apart, and keeps them at a change", function* (s) {
    const { path } = yield* ptyIn(s);
    const xonXoff = { obey: true, resumeOnAny: true };
    const port = s.use(
      yield* openSerial(path, { baudRate, parity: "odd", checkParity: false, xonXoff }),
    );
    yield* port.configure({ flowControl: "software" });
    assert.equal(termiosOf(path).u32(TERMIOS2.c_iflag), FLAG.IXON | FLAG.IXANY);
    assert.equal(readlinkSync(`/proc/self/fd/${port.fd}`), path);
    yield* port.close();
    assert.equal(port.fd, undefined);
    const mistaken = () =>
      openSerial(path, { baudRate, xonXoff: { obeys: true } }).pend(new CallbackContext("a test"));
    assert.throws(mistaken, /obeys/);
  });

  test("unchecked, with no reading ahead, leaves the lock and the input to others", function* (s) {
    const pty = yield* ptyIn(s);
    const options = { baudRate, exclusive: "unchecked", readAhead: false } as const;
    s.use(yield* openSerial(pty.path, options));
    yield* pty.writeLine("early");
    yield* sleep(20);
    const owner = s.use(yield* openSerial(pty.path, { baudRate, exclusive: "advisory" }));
    s.use(yield* openSerial(pty.path, options));
    yield* failure("busy", openSerial(pty.path, { baudRate, exclusive: false }));
    assert.equal(yield* dataOf(owner.readLine()), "early");
  });

  test("sets any rate, as the kernel reads it back", function* (s) {
    const { path } = yield* ptyIn(s);
    for (const baudRate of [50, 9600, 31_250, 38_400, 57_600, 250_000, 4_000_000, 12_000_000]) {
      const port = yield* openSerial(path, { baudRate });
      const termios = termiosOf(path);
      assert.equal(termios.u32(TERMIOS2.c_ospeed), baudRate);
      assert.equal(termios.u32(TERMIOS2.c_ispeed), baudRate);
      yield* port.close();
    }
  });

  test("gives the right error number every time, and keeps no descriptor", function* (s) {
    const folder = mkdtempSync(`${tmpdir()}/pendant-`);
    s.defer(() => rmSync(folder, { recursive: true }));
    writeFileSync(`${folder}/file`, "");
    const cases = [["missing", "not-found", "ENOENT"], ["file", "wrong-device", "ENOTTY"]];
    const before = countFiles();
    for (let round = 0; round < 1000; round++) {
      for (const [name, kind, code] of cases) {
        const path = `${folder}/${name}`;
        const error = yield* failure(kind, openSerial(path, { baudRate }));
        assert.deepEqual([error.code, error.operation, error.path], [code, "open", path]);
      }
    }
    assert.ok(countFiles() <= before);
  });

  it("refuses a path that is no path, and a missing rate", async () => {
    await assert.rejects(openSerial("/dev/null\0x", { baudRate }).then(), UsageError);
    await assert.rejects(openSerial(undefined as never, { baudRate }).then(), UsageError);
    await assert.rejects(openSerial("/dev/null", undefined as never).then(), /baudRate: 9600/);
  });

  test("says that a pseudo-terminal has no RS-485 or modem lines", function* (s) {
    const { path } = yield* ptyIn(s);
    const before = countFiles();
    const error = yield* failure("unsupported", openSerial(path, { baudRate, rs485: true }));
    assert.match(error.message, /no RS-485/);
    assert.ok(countFiles() <= before);
    const port = s.use(yield* openSerial(path, { baudRate, rs485: false, parity: "even" }));
    assert.throws(() => port.setSignals({ dtr: false }), { kind: "unsupported", code: "ENOTTY" });
  });

  test("does not disturb a port that is in use", function* (s) {
    const { path } = yield* ptyIn(s);
    s.use(yield* openSerial(path, { baudRate }));
    yield* failure("busy", openSerial(path, { baudRate: 300 }));
    yield* failure("busy", openSerial(path, { baudRate: 300, exclusive: false }));
    assert.equal(termiosOf(path).u32(TERMIOS2.c_ospeed), baudRate);
  });

  test("shares a port only among those who all agree to", function* (s) {
    const { path } = yield* ptyIn(s);
    s.use(yield* openSerial(path, { baudRate, exclusive: false }));
    s.use(yield* openSerial(path, { baudRate, exclusive: false }));
    yield* failure("busy", openSerial(path, { baudRate }));
  });

  test("respects another program's TIOCEXCL, even as root", function* (s) {
    const { path } = yield* ptyIn(s);
    const sys = loadSys(path);
    const fd = sys.open(path, OPEN_FLAGS);
    s.defer(() => void sys.close(fd));
    sys.ioctl(fd, REQUEST.TIOCEXCL, 0);
    yield* failure("busy", openSerial(path, { baudRate }));
  });
});

describe("a port that is not read", needsLinux, () => {
  test("takes each block whole or not at all, and leaves the event loop free", function* (s) {
    const pty = yield* ptyIn(s);
    const port = s.use(yield* openSerial(pty.path, { baudRate }));
    const block = pattern(65_536);
    let [blocks, ticks] = [0, 0];
    const ticker = setInterval(() => ticks++, 10);
    s.defer(() => clearInterval(ticker));
    while ((yield* port.write(block, { timeout: 100 })).status === "accepted") blocks++;
    assert.ok(ticks > 0);
    for (; blocks > 0; blocks--) {
      assert.deepEqual(yield* dataOf(pty.readExact(block.length)), block);
    }
    assert.equal((yield* pty.read({ timeout: 10 })).status, "timeout");
  });
});

describe("an unplug", needsLinux, () => {
  test("spares a full 64 KiB that nobody was reading", function* (s) {
    const pty = yield* ptyIn(s);
    const port = s.use(yield* openSerial(pty.path, { baudRate }));
    const sent = pattern(64 * 1024);
    for (let at = 0; at < sent.length; at += 3000) {
      yield* pty.write(sent.subarray(at, at + 3000));
      yield* pty.flush();
    }
    pty.abort();
    assert.deepEqual(yield* dataOf(port.readExact(sent.length)), sent);
  });

  test("spares the input of a read that was woken and then dropped", function* (s) {
    const pty = yield* ptyIn(s);
    const port = s.use(yield* openSerial(pty.path, { baudRate }));
    const woken = new Notification();
    const [reading, waking] = [port.read(), woken.wait()];
    reading.pend(new CallbackContext("a reader", () => woken.notify()));
    yield* pty.write("spared\n");
    yield* waking;
    reading.drop();
    pty.abort();
    assert.equal(yield* dataOf(port.readLine()), "spared");
  });
});

describe("a port", needsLinux, () => {
  test("whose peer has stalled reports the loss at disposal, and is freed", function* (s) {
    const { path } = yield* ptyIn(s);
    const before = countFiles();
    const port = yield* openSerial(path, { baudRate });
    while ((yield* port.write(pattern(65_536), { timeout: 50 })).status === "accepted");
    const error = yield* failure("timeout", port[Symbol.asyncDispose]());
    assert.match(error.message, /for 2000 ms, so [1-9]\d* bytes were not sent/);
    assert.ok(countFiles() <= before);
  });

  it("writes text in its encoding, and refuses what that lacks", async () => {
    await using pty = await openPty({ encoding: "utf-16le" });
    await using port = await openSerial(pty.path, { baudRate, encoding: "windows-1252" });
    await assert.rejects(async () => await port.write("5→"));
    await port.write("5°");
    assert.deepEqual(await pty.readExact(2), { status: "data", data: Uint8Array.of(0x35, 0xb0) });
    await pty.write("5");
    assert.deepEqual(await port.readExact(2), { status: "data", data: Uint8Array.of(0x35, 0) });
  });

  it("is freed once both of its web streams have ended, in any way and order", async () => {
    await using pty = await openPty();
    for (const end of ["abort", "close"] as const) {
      for (const isInputFirst of [false, true]) {
        const port = await openSerial(pty.path, { baudRate });
        const [readable, writable] = [port.toReadableStream(), port.toWritableStream()];
        if (isInputFirst) await readable.cancel();
        await writable[end]();
        if (!isInputFirst) await readable.cancel();
        (await openSerial(pty.path, { baudRate })).abort();
      }
    }
  });
});

describe("a pseudo-terminal", needsLinux, () => {
  test("closes at once if nobody has its port open", function* () {
    const pty = yield* openPty({ closeTimeout: Infinity });
    yield* pty.write("unheard");
    assert.equal((yield* pty.close()).status, "closed");
  });

  test("hands over all that was written before it closes", function* (s) {
    const pty = yield* ptyIn(s);
    const port = s.use(yield* openSerial(pty.path, { baudRate }));
    yield* pty.write("ab\n");
    yield* pty.close();
    assert.equal(yield* dataOf(port.readLine()), "ab");
    yield* failure("disconnected", port.readLine());
  });

  test("goes on reading as its port is closed and opened", function* (s) {
    const pty = yield* ptyIn(s);
    const text = s.spawn(dataOf(pty.readLine()));
    for (const piece of ["a", "b", "\n"]) {
      yield* sleep(2);
      const port = yield* openSerial(pty.path, { baudRate });
      yield* port.write(piece);
      yield* port.close();
    }
    assert.equal(yield* text, "ab");
  });
});

describe("under load", needsLinux, () => {
  test("64 ports at once lose no byte, in either direction", function* (s) {
    function* echoThrough(index: number): Task<void> {
      const pty = yield* ptyIn(s);
      const port = s.use(yield* openSerial(pty.path, { baudRate }));
      const sent = pattern(200_000 + index).subarray(index);
      s.background(function* () {
        for (;;) yield* pty.write(yield* dataOf(pty.read()));
      });
      s.spawn(function* () {
        for (let at = 0, size = 1 + index; at < sent.length; at += size, size = size * 7 % 9001) {
          yield* port.write(sent.subarray(at, at + size));
        }
      });
      assert.deepEqual(yield* dataOf(port.readExact(sent.length)), sent);
    }
    yield* all(Array.from({ length: 64 }, (_, index) => echoThrough(index)));
  });

  it("no mix of writes, pauses and abandoned reads loses a byte or a wake", async () => {
    const step = fc.tuple(fc.integer({ min: 1, max: 40_000 }), fc.constantFrom(0, 1, undefined));
    const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
      await using pty = await openPty({ capacity: 1_000_000 });
      await using port = await openSerial(pty.path, { baudRate });
      const sent = pattern(steps.reduce((sum, [size]) => sum + size, 1));
      let at = 0;
      for (const [size, timeout] of steps) {
        await pty.write(sent.subarray(at, at += size));
        await (timeout === undefined ? sleep(1) : port.readExact(sent.length, { timeout }));
      }
      await pty.write(sent.subarray(at));
      assert.deepEqual(await port.readExact(sent.length), { status: "data", data: sent });
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
