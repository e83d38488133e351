import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { describe } from "node:test";
import { timeout, UsageError } from "@pendant/futures";
import { listPorts, openSerial, waitForPort } from "@pendant/hal";
import { attempt, fromPromise, type Scope, sleep } from "@pendant/task";
import { runProgram } from "../../../test-support/runtime.ts";
import { FLAG, TERMIOS2 } from "../src/serial/abi.ts";
import { forceBinding } from "../src/serial/portable/binding.ts";
import { dataOf, until } from "./conformance/serial.ts";
import { failure, inRealTime as test } from "./conformance/support.ts";
import { isNode, needsNode, needsNodeOnLinux } from "./portable-support.ts";
import { ptyIn, termiosOf } from "./serial-support.ts";

const OPTIONS = { baudRate: 9600 };
const countDescriptors = () => readdirSync("/proc/self/fd").length;
const require = createRequire(import.meta.url);

/** Stands in for the package as it is on Windows, with one port that has modem lines. */
function windowsIn(s: Scope) {
  const fake = {
    calls: [] as string[],
    ports: [] as object[],
    lines: { cts: false, dsr: false, dcd: false },
    setFailure: undefined as Error | undefined,
    arrive: (_text: string) => {},
    failRead: () => {},
    isUnplugged: false,
  };
  const noting = (name: string) => (value?: object) => {
    fake.calls.push(`${name} ${Object.values(value ?? {})}`.trim());
    return name === "set" && fake.setFailure ? Promise.reject(fake.setFailure) : Promise.resolve();
  };
  const port = {
    ...Object.fromEntries(["write", "update", "set", "close"].map((n) => [n, noting(n)])),
    flush: () => Promise.resolve(fake.failRead()),
    get: () => Promise.resolve(fake.lines),
    drain: () => Promise.resolve(),
    read: (buffer) =>
      new Promise((resolve, reject) => {
        fake.arrive = (text) => resolve({ bytesRead: buffer.write(text) });
        fake.failRead = () => reject(new Error("Reading from COM port: Operation aborted"));
        if (fake.isUnplugged) fake.failRead();
      }),
  };
  const binding = { list: () => Promise.resolve(fake.ports), open: () => Promise.resolve(port) };
  s.use(forceBinding(() => ({ autoDetect: () => binding })));
  return fake;
}

describe("the other back end, on Deno or Bun", { skip: isNode && "this is Node" }, () => {
  test("says to use Node", function* (s) {
    s.use(forceBinding());
    assert.match((yield* failure("unsupported", openSerial("COM3", OPTIONS))).message, /Use Node/);
  });
});

describe("the other back end's package", needsNode, () => {
  test("is named if it is not installed", function* (s) {
    s.use(forceBinding(() => require("./absent.cjs")));
    for (const work of [openSerial("COM3", OPTIONS), listPorts()]) {
      const { message } = yield* failure("unsupported", work);
      assert.match(message, /npm install @serialport\/bindings-cpp/);
    }
  });

  test("is refused if an override has made it ours", function* (s) {
    const ours = yield* fromPromise(() => import("@pendant/serialport"));
    s.use(forceBinding(() => ours));
    for (const work of [openSerial("COM3", OPTIONS), listPorts()]) {
      const { message } = yield* failure("unsupported", work);
      assert.match(message, /Keep the override, and run `npm install \S+-original@npm:/);
    }
  });
});

describe("the other back end, over a stand-in for Windows", needsNode, () => {
  test("keeps what a timed-out read goes on to get, and then tells of an unplug", function* (s) {
    const fake = windowsIn(s);
    const port = s.use(yield* openSerial("COM3", OPTIONS));
    assert.equal((yield* port.readLine({ timeout: 5 })).status, "timeout");
    fake.arrive("late\n");
    yield* sleep(5);
    fake.isUnplugged = true;
    fake.failRead();
    assert.equal(yield* dataOf(port.readLine()), "late");
    yield* failure("disconnected", port.read());
  });

  test("reads on after a discard of output, which aborts the read", function* (s) {
    const fake = windowsIn(s);
    const port = s.use(yield* openSerial("COM3", OPTIONS));
    yield* port.write("A");
    port.discardOutput();
    assert.equal((yield* port.readLine({ timeout: 5 })).status, "timeout");
    fake.arrive("on\n");
    assert.equal(yield* dataOf(port.readLine()), "on");
  });

  test("keeps lines, breaks, writes and the close in order", function* (s) {
    const fake = windowsIn(s);
    const port = yield* openSerial("COM3", OPTIONS);
    port.setSignals({ rts: false });
    yield* port.write("A");
    yield* port.sendBreak(1);
    yield* port.configure({ baudRate: 300 });
    port.setSignals({ dtr: false });
    yield* port.close();
    assert.deepEqual(fake.calls, [
      "set true,true,false,false",
      "set true,false,false,false",
      "write 65",
      "set true,false,true,false",
      "set true,false,false,false",
      "update 300",
      "set false,false,false,false",
      "close",
    ]);
  });

  test("follows the modem lines, and reports a failure to set one", function* (s) {
    const fake = windowsIn(s);
    const port = s.use(yield* openSerial("COM3", OPTIONS));
    assert.equal(port.getSignals().cts, false);
    fake.lines = { ...fake.lines, cts: true };
    assert.deepEqual((yield* port.waitForSignalChange()).changed, ["cts"]);
    fake.lines = { ...fake.lines, dcd: true };
    yield* until(() => port.getSignals().dcd);
    fake.setFailure = new Error("Unknown error code 31");
    port.setSignals({ dtr: false });
    assert.match((yield* failure("io", port.flushSignals())).message, /code 31/);
  });

  for (const next of ["setSignals", "readSignals", "close"] as const) {
    test(`has a failure to set a line thrown once, by ${next}`, function* (s) {
      const fake = windowsIn(s);
      const port = s.use(yield* openSerial("COM3", OPTIONS));
      fake.setFailure = new Error("Unknown error code 31");
      port.setSignals({ dtr: false });
      if (next === "setSignals") {
        yield* sleep(1);
        assert.throws(() => port.setSignals({ rts: false }), { kind: "io" });
      } else yield* failure("io", port[next]());
      yield* port.close();
      assert.equal(fake.calls.at(-1), "close");
    });
  }

  test("refuses a path that is no string as a mistake", function* (s) {
    windowsIn(s);
    const result = yield* attempt(openSerial(undefined as never, OPTIONS));
    assert.ok(!result.ok && result.error instanceof UsageError);
  });

  test("refuses what the package cannot do", function* (s) {
    windowsIn(s);
    yield* failure("unsupported", openSerial("COM3", { ...OPTIONS, rs485: true }));
    yield* failure("unsupported", openSerial("COM3", { ...OPTIONS, hangUpOnClose: false }));
    const port = s.use(yield* openSerial("COM3", OPTIONS));
    yield* failure("unsupported", port.configure({ baudRate: 300, parity: "odd" }));
    assert.equal(port.settings.baudRate, 9600);
    assert.throws(() => port.lineErrors(), { kind: "unsupported" });
  });

  test("lists ports, and waits for one", function* (s) {
    const fake = windowsIn(s);
    const locationId = "Port_#0003.Hub_#0001";
    const waiting = s.spawn(
      waitForPort({ vendorId: 0x2341, interfaceNumber: 2, location: locationId }),
    );
    yield* failure("unsupported", waitForPort({ byPath: "/dev/serial/by-path/a" }));
    yield* sleep(1);
    const pnpId = "USB\\VID_2341&PID_804D&MI_02\\6&1A";
    fake.ports = [{ path: "COM10", vendorId: "2341", productId: "804D", pnpId, locationId }, {
      path: "COM2",
    }];
    const found = yield* waiting;
    assert.deepEqual([found.path, found.byIdPath, found.usb?.productId], [
      "COM10",
      undefined,
      0x804d,
    ]);
    assert.deepEqual(yield* listPorts(), [
      { path: "COM2", byIdPath: undefined, byPath: undefined, usb: undefined },
      found,
    ]);
  });
});

describe("the other back end, over the real package", needsNodeOnLinux, () => {
  test("says why a path cannot be opened", function* (s) {
    s.use(forceBinding());
    yield* failure("not-found", openSerial("/dev/no-such-port", OPTIONS));
    yield* failure("wrong-device", openSerial("/dev/null", OPTIONS));
    yield* failure(
      "unsupported",
      openSerial((yield* ptyIn(s)).path, { ...OPTIONS, parity: "mark" }),
    );
  });

  test("changes the device's settings, and puts them back after a drop", function* (s) {
    s.use(forceBinding());
    const { path } = yield* ptyIn(s);
    const port = s.use(yield* openSerial(path, OPTIONS));
    const state = () => {
      const termios = termiosOf(path);
      return [termios.u32(TERMIOS2.c_ospeed), termios.u32(TERMIOS2.c_cflag) & FLAG.CSTOPB];
    };
    yield* port.configure({ baudRate: 19200, stopBits: 2 });
    assert.deepEqual(state(), [19200, FLAG.CSTOPB]);
    assert.ok(!(yield* timeout(port.configure({ flowControl: "software" }), 0)).ok);
    yield* port.configure({ baudRate: 300 });
    assert.deepEqual(state(), [300, FLAG.CSTOPB]);
    assert.equal(termiosOf(path).u32(TERMIOS2.c_iflag) & FLAG.IXON, 0);
    yield* failure("busy", openSerial(path, OPTIONS));
  });

  test("lowers a line again that a change of framing has raised", function* (s) {
    const real = require("@serialport/bindings-cpp").autoDetect();
    const lines = { dtr: false, rts: false };
    // A pseudo-terminal has no lines. Linux raises these at every open of a real port.
    const open = async (options) => {
      const port = await real.open(options);
      Object.assign(lines, { dtr: true, rts: true });
      port.set = ({ dtr, rts }) => Promise.resolve(void Object.assign(lines, { dtr, rts }));
      port.get = () => Promise.resolve({ cts: false, dsr: false, dcd: false });
      return port;
    };
    s.use(forceBinding(() => ({ autoDetect: () => ({ ...real, open }) })));
    const port = s.use(yield* openSerial((yield* ptyIn(s)).path, OPTIONS));
    port.setSignals({ dtr: false });
    yield* port.configure({ stopBits: 2 });
    assert.deepEqual(lines, { dtr: false, rts: true });
  });

  test("is not taken for unplugged when another program sets VMIN to 0", function* (s) {
    s.use(forceBinding());
    const device = yield* ptyIn(s);
    const port = s.use(yield* openSerial(device.path, OPTIONS));
    execFileSync("stty", ["-F", device.path, "min", "0"]);
    assert.equal((yield* port.read({ timeout: 5 })).status, "timeout");
    yield* device.write("a\n");
    assert.equal(yield* dataOf(port.readLine()), "a");
    // As when a read has taken the input that Node's stream was woken for.
    port["uart"].receiver.stream.push(null);
    assert.equal((yield* port.read({ timeout: 5 })).status, "timeout");
    const reading = s.spawn(dataOf(port.readLine()));
    yield* sleep(1);
    yield* device.write("b\n");
    assert.equal(yield* reading, "b");
    device.abort();
    yield* failure("disconnected", port.read());
  });

  test("discards output that flow control holds, and stays open", function* (s) {
    s.use(forceBinding());
    const device = yield* ptyIn(s);
    const port = s.use(yield* openSerial(device.path, { ...OPTIONS, flowControl: "software" }));
    yield* device.write("\x13\n");
    yield* port.readLine();
    yield* port.write("held\n");
    assert.equal((yield* port.flush({ timeout: 20 })).status, "timeout");
    port.discardOutput();
    yield* port.flush();
    yield* device.write("\x11");
    yield* port.write("next\n");
    assert.equal(yield* dataOf(device.readLine()), "next");
  });

  test("holds no descriptor after a close, an abort or a dropped open", function* (s) {
    s.use(forceBinding());
    const { path } = yield* ptyIn(s);
    yield* (yield* openSerial(path, OPTIONS)).close();
    const before = countDescriptors();
    for (let round = 0; round < 20; round++) {
      yield* timeout(openSerial(path, OPTIONS), 0);
      (yield* openSerial(path, OPTIONS)).abort();
      yield* (yield* openSerial(path, OPTIONS)).close();
    }
    assert.equal(countDescriptors(), before);
  });

  const ways = {
    idle: "lets the process end with the port open",
    trips: "resumes a read with no help from a timer",
    "binding reads": "does so too when it reads as on Windows",
    bulk: "resumes a write with no help from a timer",
  };
  for (const [way, title] of Object.entries(ways)) {
    test(title, function* (s) {
      const device = yield* ptyIn(s);
      s.background(function* () {
        for (;;) {
          const data = yield* dataOf(device.read());
          yield* sleep(1);
          if (way !== "bulk") yield* device.write(data);
        }
      });
      const program = new URL("./programs/portable-exit.ts", import.meta.url);
      const { stdout, stderr } = yield* fromPromise(() => runProgram(program, [device.path, way]));
      assert.equal(stdout.trim(), way === "idle" ? "timeout" : "done", stderr);
    });
  }
});
