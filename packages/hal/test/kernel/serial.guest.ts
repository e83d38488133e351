// Against the kernel's 8250, ftdi_sio, cdc-acm, option and generic drivers. The host echoes
// whatever the first two send.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename } from "node:path";
import { describe } from "node:test";
import { listPorts, openSerial, type SerialPort } from "@pendant/hal";
import { attempt, fromPromise, type Scope, scope, sleep, type Task } from "@pendant/task";
import { REQUEST, SERIAL_ICOUNTER } from "../../src/serial/abi.ts";
import { OPEN_FLAGS } from "../../src/sys/device-file.ts";
import { Struct } from "../../src/sys/struct.ts";
import { loadSys, replaceSys } from "../../src/sys/sys.ts";
import { dataOf } from "../conformance/serial.ts";
import { failure, inRealTime as test, pattern } from "../conformance/support.ts";
import { deviceOf, type GadgetDriver, gadgetIn, unplugGadget } from "./gadget.ts";
import {
  countDescriptors,
  plugUsb,
  uartPath,
  unplugUsb,
  until,
  USB_SERIAL_NUMBER,
} from "./guest.ts";

const baudRate = 115_200;
/** From asm-generic/termios.h. It wires a 16550's outputs to its inputs. */
const TIOCM_LOOP = 0x8000;

function* echoes(port: SerialPort, length: number): Task<void> {
  const sent = pattern(length);
  // An emulated line has no speed, and would overrun the receiver if it were sent more at once.
  for (let at = 0; at < length; at += 256) {
    const piece = sent.subarray(at, at + 256);
    yield* port.write(piece);
    assert.deepEqual(yield* dataOf(port.readExact(piece.length)), piece);
  }
}

function* usbIn(s: Scope): Task<string> {
  s.defer(unplugUsb);
  return yield* fromPromise(plugUsb);
}

function stty(path: string): string {
  return spawnSync("stty", ["-a", "-F", path], { encoding: "utf8" }).stdout;
}

describe("a 16550A UART", () => {
  test("echoes every byte, drains, and counts no errors", function* (s) {
    const port = s.use(yield* openSerial(uartPath(), { baudRate }));
    yield* echoes(port, 512);
    assert.equal((yield* port.flush()).status, "flushed");
    assert.deepEqual(port.lineErrors(), { framing: 0, parity: 0, overrun: 0, breaks: 0 });
  });

  test("takes new settings while open, as stty sees them", function* (s) {
    const port = s.use(yield* openSerial(uartPath(), { baudRate }));
    const framing = { dataBits: 7, parity: "odd", stopBits: 2, flowControl: "hardware" } as const;
    yield* port.configure({ baudRate: 9600, ...framing });
    const words = stty(port.path).split(/[\s;]+/);
    for (
      const word of ["9600", "cs7", "parenb", "parodd", "cstopb", "crtscts", "-icanon", "-echo"]
    ) {
      assert.ok(words.includes(word), `${word} is not in ${words}`);
    }
  });

  test("refuses a rate beyond its clock, and RS-485, and stays usable", function* (s) {
    const port = s.use(yield* openSerial(uartPath(), { baudRate }));
    const error = yield* failure("unsupported", port.configure({ baudRate: 250_000 }));
    assert.match(error.message, /cannot make 250000 baud, and chose 115200/);
    yield* failure("unsupported", port.configure({ rs485: true }));
    yield* echoes(port, 16);
  });

  test("drives DTR and RTS, which its loopback shows as DSR and CTS", function* (s) {
    const port = s.use(yield* openSerial(uartPath(), { baudRate }));
    const sys = loadSys(port.path);
    const fd = sys.open(port.path, OPEN_FLAGS);
    s.defer(() => void sys.close(fd));
    const loop = new Struct().setU32(0, TIOCM_LOOP).bytes;
    sys.ioctl(fd, REQUEST.TIOCMBIS, loop);
    s.defer(() => void sys.ioctl(fd, REQUEST.TIOCMBIC, loop));
    for (const [dtr, rts] of [[false, true], [true, false], [true, true]]) {
      port.setSignals({ dtr, rts });
      const seen = port.getSignals();
      assert.deepEqual([seen.dtr, seen.dsr, seen.rts, seen.cts], [dtr, dtr, rts, rts]);
    }
    const change = s.spawn(port.waitForSignalChange("dsr"));
    yield* sleep(30);
    port.setSignals({ dtr: false });
    assert.equal((yield* change).dsr, false);
  });

  test("sends a break, and then data again", function* (s) {
    const port = s.use(yield* openSerial(uartPath(), { baudRate }));
    yield* port.sendBreak(20);
    yield* echoes(port, 16);
  });

  test("gives up a close while XOFF holds its output, and is free at once", function* (s) {
    const options = { baudRate, flowControl: "software", closeTimeout: 100 } as const;
    const port = yield* openSerial(uartPath(), options);
    yield* port.write("\x13.");
    yield* port.readUntil(".");
    yield* port.write("held back");
    assert.equal((yield* port.flush({ timeout: 100 })).status, "timeout");
    assert.match((yield* failure("timeout", port.close())).message, /9 bytes were not sent/);
    yield* echoes(s.use(yield* openSerial(uartPath(), { baudRate })), 16);
  });

  test("is exclusive, and leaves no descriptor or thread after many opens", function* () {
    const threads = () => readdirSync("/proc/self/task").length;
    yield* (yield* openSerial(uartPath(), { baudRate })).close();
    const before = threads();
    for (let round = 0; round < 10; round++) {
      const port = yield* openSerial(uartPath(), { baudRate });
      yield* failure("busy", openSerial(port.path, { baudRate }));
      yield* port.close();
    }
    assert.equal(countDescriptors(/ttyS/), 0);
    yield* fromPromise(until(() => threads() <= before + 4));
  });
});

describe("an FTDI adapter", () => {
  test("is listed with its ids, beside the UART and no empty slot", function* (s) {
    const path = yield* usbIn(s);
    // The guest has no udev to make this link.
    const byIdPath = "/dev/serial/by-id/usb-adapter";
    mkdirSync("/dev/serial/by-id", { recursive: true });
    symlinkSync(path.replace("/dev", "../.."), byIdPath);
    s.defer(() => rmSync(byIdPath));
    const ports = yield* listPorts();
    const found = ports.find((port) => port.path === path)!;
    const { vendorId, productId, serialNumber, interfaceNumber } = found.usb!;
    assert.deepEqual(
      [found.byIdPath, vendorId, productId, serialNumber, interfaceNumber],
      [byIdPath, 0x0403, 0x6001, USB_SERIAL_NUMBER, 0],
    );
    const slots = readdirSync("/dev").filter((name) => /^ttyS\d/.test(name));
    for (const slot of slots.map((name) => `/dev/${name}`)) {
      if (ports.some((port) => port.path === slot)) continue;
      assert.notEqual(slot, uartPath());
      yield* failure("not-found", openSerial(slot, { baudRate }));
    }
    yield* echoes(s.use(yield* openSerial(byIdPath, { baudRate: 250_000 })), 1024);
  });

  test("has its latency timer at 1 ms only while it is open with lowLatency", function* (s) {
    const path = yield* usbIn(s);
    const timer = () =>
      readFileSync(`/sys/class/tty/${basename(path)}/device/latency_timer`, "utf8");
    const port = s.use(yield* openSerial(path, { baudRate, lowLatency: true }));
    assert.equal(timer(), "1\n");
    yield* port.close();
    assert.notEqual(timer(), "1\n");
  });
});

/** Counts the bytes read from `path` by the ports that are opened from now until the scope ends. */
function countReads(s: Scope, path: string): { bytes: number } {
  const sys = loadSys(path);
  const taken = { bytes: 0 };
  const read = (fd: number, into: Uint8Array) => {
    const result = sys.read(fd, into);
    if (result > 0 && readlinkSync(`/proc/self/fd/${fd}`) === path) taken.bytes += result;
    return result;
  };
  s.use(replaceSys({ ...sys, read }));
  return taken;
}

interface Plugged {
  readonly path: string;
  unplug(): unknown;
}

/** Plugs in a device that echoes. */
function* echoingIn(s: Scope, driver: GadgetDriver | "ftdi_sio"): Task<Plugged> {
  if (driver === "ftdi_sio") return { path: yield* usbIn(s), unplug: unplugUsb };
  const gadget = yield* gadgetIn(s, driver);
  const device = yield* deviceOf(s, gadget);
  s.background(function* () {
    yield* attempt(function* () {
      for (;;) yield* device.write(yield* dataOf(device.read()));
    });
    device.abort();
  });
  return { path: gadget.path, unplug: unplugGadget };
}

for (const driver of ["ftdi_sio", "cdc_acm", "option1", "generic"] as const) {
  describe(`a port of ${driver}`, () => {
    test("echoes, drains, is exclusive, and takes only flow control that works", function* (s) {
      const { path } = yield* echoingIn(s, driver);
      const port = s.use(yield* openSerial(path, { baudRate, lowLatency: true }));
      assert.equal(
        basename(readlinkSync(`/sys/class/tty/${basename(path)}/device/driver`)),
        driver,
      );
      yield* echoes(port, 512);
      assert.equal((yield* port.flush()).status, "flushed");
      yield* failure("busy", openSerial(path, { baudRate }));
      yield* port.configure({ baudRate: 57_600, stopBits: 2 });
      for (const flowControl of ["hardware", "software"] as const) {
        if (driver === "ftdi_sio") yield* port.configure({ flowControl });
        else yield* failure("unsupported", port.configure({ flowControl }));
      }
      yield* echoes(port, 16);
      if (driver === "ftdi_sio" || driver === "cdc_acm") assert.equal(port.lineErrors().framing, 0);
      else assert.throws(() => port.lineErrors(), { kind: "unsupported" });
      const lowerDtr = function* () {
        port.setSignals({ dtr: false });
        const { dtr, rts } = yield* port.readSignals();
        assert.deepEqual([dtr, rts, port.getSignals().dtr], [false, true, false]);
      };
      if (driver === "ftdi_sio" || driver === "cdc_acm") yield* lowerDtr();
      if (driver === "generic") yield* failure("unsupported", lowerDtr);
    });

    test("gives what came before an unplug, then the unplug, and works when back", function* (s) {
      const path = yield* scope(function* (s) {
        const { path, unplug } = yield* echoingIn(s, driver);
        const taken = countReads(s, path);
        const port = s.use(yield* openSerial(path, { baudRate }));
        yield* port.write("last words\n");
        yield* port.flush();
        // No read is waiting, so the port has to take the echo from the kernel by itself.
        yield* fromPromise(until(() => taken.bytes === "last words\n".length));
        yield* fromPromise(async () => await unplug());
        assert.equal(yield* dataOf(port.readLine()), "last words");
        yield* failure("disconnected", port.readLine());
        assert.throws(() => port.getSignals(), { kind: "disconnected" });
        yield* failure("disconnected", port.readSignals());
        return path;
      });
      yield* failure("not-found", openSerial(path, { baudRate }));

      const again = yield* echoingIn(s, driver);
      const port = s.use(yield* openSerial(again.path, { baudRate }));
      yield* echoes(port, 16);
      const waits = [s.spawn(failure("disconnected", port.read()))];
      if (driver !== "generic") {
        waits.push(s.spawn(failure("disconnected", function* () {
          for (;;) yield* port.waitForSignalChange("ri");
        })));
      }
      yield* sleep(20);
      yield* fromPromise(async () => await again.unplug());
      for (const wait of waits) yield* wait;
    });

    if (driver === "ftdi_sio") return;

    test("gives no byte that the kernel edited before its first open was raw", function* (s) {
      const gadget = yield* gadgetIn(s, driver);
      const device = yield* deviceOf(s, gadget);
      const early = "one\r\ntw\x7fo\r";
      yield* device.write(early);
      const port = s.use(yield* openSerial(gadget.path, { baudRate }));
      yield* device.write("\r.");
      const heard = yield* dataOf(port.readUntil("."));
      assert.ok([`${early}\r`, "\r"].includes(heard), JSON.stringify(heard));
    });
  });
}

describe("a USB port", () => {
  test("sees a pulse of DCD that came and went between two waits", function* (s) {
    const gadget = yield* gadgetIn(s, "cdc_acm");
    const port = s.use(yield* openSerial(gadget.path, { baudRate }));
    assert.equal(port.getSignals().dcd, false);
    // The gadget asserts DCD while its end is open.
    yield* (yield* openSerial(gadget.devicePath, { baudRate })).close();
    yield* fromPromise(until(() => dcdChanges(gadget.path) >= 2));
    const { changed, dcd } = yield* port.waitForSignalChange("dcd", "ri");
    assert.deepEqual([changed, dcd], [["dcd"], false]);
  });
});

function dcdChanges(path: string): number {
  const sys = loadSys(path);
  const fd = sys.open(path, OPEN_FLAGS);
  const counts = new Struct(SERIAL_ICOUNTER.sizeof);
  sys.ioctl(fd, REQUEST.TIOCGICOUNT, counts.bytes);
  sys.close(fd);
  return counts.u32(SERIAL_ICOUNTER.dcd);
}
