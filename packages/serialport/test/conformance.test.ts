// What programs rely on in @serialport/bindings-cpp. Every test runs against that too, on Node.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { SerialPortStream } from "@serialport/stream";
import { runtime, startProgram } from "../../../test-support/runtime.ts";
import * as support from "./support.ts";

const { assertWaiting, FLOOD, next, openAt, plugIn, readExact, readText } = support;

const CANCELED = { message: "Canceled", canceled: true };
const bytes = (text: string) => Buffer.from(text, "latin1");
const stty = (path: string) => execFileSync("stty", ["-F", path, "-a"], { encoding: "utf8" });

function conform(which: string, exported) {
  const binding = exported.autoDetect();

  async function connect(t, options = {}) {
    const device = await plugIn(t);
    return { device, port: await openAt(t, binding, device.path, options) };
  }

  async function connectStream(t, options = {}) {
    const device = await plugIn(t);
    const port = new SerialPortStream({ binding, path: device.path, baudRate: 9600, ...options });
    t.after(() => port.isOpen ? promisify(port.close).call(port) : undefined);
    await once(port, "open");
    return { device, port };
  }

  /** Returns once the kernel has `data` for the port. */
  async function deliver(device, data: string) {
    await device.write(data);
    await device.flush({ timeout: 5 });
  }

  describe(`${which}: the module`, () => {
    test("has a binding and a class of port for each system", async (t) => {
      for (const system of ["Linux", "Darwin", "Windows"]) {
        assert.equal(typeof exported[`${system}Binding`].open, "function");
        assert.equal(typeof exported[`${system}PortBinding`], "function");
      }
      assert.equal(binding, exported.LinuxBinding);
      assert.equal(exported.default.autoDetect, exported.autoDetect);
      const { port } = await connect(t);
      assert.ok(port instanceof exported.LinuxPortBinding);
      assert.ok(!(port instanceof exported.WindowsPortBinding));
      assert.equal(new exported.BindingsError("a").canceled, false);
    });
  });

  describe(`${which}: open`, () => {
    test("refuses options with no path or no rate", async () => {
      for (
        const [options, message] of [
          [undefined, '"options" is not an object'],
          [[], '"options" is not an object'],
          [{ baudRate: 9600 }, '"path" is not a valid port'],
          [{ path: "/dev/null" }, '"baudRate" is not a valid baudRate'],
        ]
      ) await assert.rejects(binding.open(options), { name: "TypeError", message });
    });

    test("says why it failed, in the C library's words", async () => {
      const open = (path) => binding.open({ path, baudRate: 9600 });
      await assert.rejects(open("/dev/absent"), {
        message: "Error: No such file or directory, cannot open /dev/absent",
      });
      await assert.rejects(open("/dev"), { message: "Error: Is a directory, cannot open /dev" });
      await assert.rejects(open("/dev/null"), { message: /^Error: Inappropriate ioctl for dev/ });
    });

    test("fills in the defaults, and keeps keys that it does not know", async (t) => {
      const extra = { rtsMode: "enable", platformOptions: { vmin: 5 }, timeout: 1, encoding: "x" };
      const { device, port } = await connect(t, extra);
      assert.deepEqual(port.openOptions, {
        ...{ path: device.path, baudRate: 9600, dataBits: 8, stopBits: 1, parity: "none" },
        ...{ rtscts: false, xon: false, xoff: false, xany: false },
        ...{ lock: true, hupcl: true, vmin: 1, vtime: 0, ...extra },
      });
      const reading = readText(port);
      await assertWaiting(reading);
      await device.write("a");
      assert.equal(await reading, "a");
    });

    for (
      const [options, flags] of [
        [{}, "-cstopb -crtscts -ixon -ixoff -ixany hupcl clocal -icanon -echo -opost -icrnl"],
        [{ stopBits: 2 }, "cstopb"],
        [{ rtscts: true }, "crtscts -ixon -ixoff"],
        [{ xon: true }, "ixon -ixoff -ixany"],
        [{ xoff: true }, "-ixon ixoff -ixany"],
        [{ xon: true, xoff: true }, "ixon ixoff -ixany -crtscts"],
        [{ xon: true, xoff: true, xany: true, rtscts: true }, "ixon ixoff ixany crtscts"],
        [{ parity: "even", dataBits: 7 }, "-inpck -istrip"],
        [
          { parity: "E", dataBits: "7", stopBits: "2", rtscts: 1, xon: null },
          "cstopb crtscts -ixon",
        ],
        [{ parity: undefined, dataBits: undefined, stopBits: undefined }, "cs8 -cstopb"],
      ]
    ) {
      test(`with ${JSON.stringify(options)} sets ${flags}`, async (t) => {
        const { device } = await connect(t, options);
        const actual = stty(device.path).split(/[\s;]+/);
        assert.deepEqual(flags.split(" ").filter((flag) => !actual.includes(flag)), []);
      });
    }

    test("leaves hupcl on if the option is undefined", async (t) => {
      const { device, port } = await connect(t);
      await port.close();
      await openAt(t, binding, device.path, { hupcl: undefined });
      assert.match(stty(device.path), /\shupcl/);
    });

    test("refuses one and a half stop bits, and leaves the port free", async (t) => {
      const { path } = await plugIn(t);
      await assert.rejects(openAt(t, binding, path, { stopBits: 1.5 }), /Invalid stop bits/);
      await openAt(t, binding, path);
    });

    test("takes standard and other rates", async (t) => {
      for (const baudRate of [300, 115_200, 25_000, 250_000, 1_000_000]) {
        const { port } = await connect(t, { baudRate });
        assert.deepEqual(await port.getBaudRate(), { baudRate });
      }
    });

    test("discards input from before it", async (t) => {
      const device = await plugIn(t);
      await deliver(device, "stale");
      const port = await openAt(t, binding, device.path);
      await device.write("fresh");
      assert.equal(await readText(port), "fresh");
    });

    test("gives the descriptor and a poller, in a port that can be serialised", async (t) => {
      const { device, port } = await connect(t);
      assert.equal(readlinkSync(`/proc/self/fd/${port.fd}`), device.path);
      port.poller.on("readable", () => {});
      assert.equal(JSON.parse(JSON.stringify(port)).fd, port.fd);
      const closing = port.close();
      assert.deepEqual([port.fd, port.isOpen], [null, false]);
      await closing;
    });
  });

  describe(`${which}: the lock`, () => {
    const isLocked = (path) => spawnSync("flock", ["--nonblock", path, "true"]).status !== 0;

    test("keeps out a second open and other programs, until the close", async (t) => {
      const { device, port } = await connect(t);
      await assert.rejects(openAt(t, binding, device.path), {
        message: "Error Resource temporarily unavailable Cannot lock port",
      });
      assert.equal(isLocked(device.path), true);
      await port.close();
      assert.equal(isLocked(device.path), false);
    });

    test("is neither taken nor heeded with lock: false", async (t) => {
      const { device } = await connect(t, { lock: false });
      assert.equal(isLocked(device.path), false);
      await openAt(t, binding, device.path);
      await openAt(t, binding, device.path, { lock: false });
    });

    test("is free as soon as a close has finished", async (t) => {
      const device = await plugIn(t);
      for (let round = 0; round < 30; round++) {
        const port = await openAt(t, binding, device.path);
        await device.write("x");
        assert.equal(await readText(port), "x");
        await port.close();
      }
    });
  });

  describe(`${which}: read`, () => {
    test("fills no more than its part of the buffer, and keeps the rest", async (t) => {
      const { device, port } = await connect(t);
      await deliver(device, "abcdef");
      const buffer = bytes("......");
      const result = await port.read(buffer, 1, 2);
      assert.deepEqual([result.buffer === buffer, result.bytesRead], [true, 2]);
      assert.equal(String(buffer), ".ab...");
      assert.equal(await readText(port), "cdef");
    });

    test("checks its arguments", async (t) => {
      const { port } = await connect(t);
      for (
        const [args, message] of [
          [[new Uint8Array(1), 0, 1], '"buffer" is not a Buffer'],
          [[bytes("a"), "0", 1], '"offset" is not an integer got "string"'],
          [[bytes("a"), 0], '"length" is not an integer got "NaN"'],
          [[bytes("a"), 1, 1], "buffer is too small"],
        ]
      ) await assert.rejects(port.read(...args), { message });
    });

    test("may overlap another", async (t) => {
      const { device, port } = await connect(t);
      const both = Promise.all([readText(port, 1), readText(port, 1)]);
      await assertWaiting(both);
      await device.write("ab");
      assert.deepEqual((await both).sort(), ["a", "b"]);
    });

    test("waits for vmin bytes", async (t) => {
      const { device, port } = await connect(t, { vmin: 4 });
      const reading = readText(port);
      await assertWaiting(reading);
      await device.write("ab");
      await assertWaiting(reading);
      await device.write("cd");
      assert.equal(await reading, "abcd");
    });

    test("takes a vmin or a length of any size", async (t) => {
      const { device, port } = await connect(t, { vmin: 2 ** 30 + 1 });
      const reading = port.read(Buffer.allocUnsafe(2 ** 29), 0, 2 ** 29);
      await assertWaiting(reading);
      await device.write("a");
      assert.equal((await reading).bytesRead, 1);
    });

    test("is all that takes input, so a port that only writes can be shared", async (t) => {
      const { device } = await connect(t, { lock: false });
      const reader = await openAt(t, binding, device.path, { lock: false });
      await deliver(device, "for the reader");
      await delay(20);
      assert.equal(await readText(reader), "for the reader");
    });
  });

  describe(`${which}: write and drain`, () => {
    test("carry every byte value, both ways at once", async (t) => {
      const { device, port } = await connect(t);
      const all = Buffer.from(Array.from({ length: 3000 }, (_, index) => index));
      await Promise.all([device.write(all), port.write(all), port.write(bytes(""))]);
      assert.deepEqual(await readExact(port, all.length), all);
      assert.ok(all.equals((await device.readExact(all.length)).data));
    });

    test("fail a write after an unplug as Node's fs does", async (t) => {
      const { device, port } = await connect(t);
      device.abort();
      await assert.rejects(port.write(bytes("a")), { code: "EIO", errno: -5, syscall: "write" });
    });

    test("take only a Buffer", async (t) => {
      const { port } = await connect(t);
      await assert.rejects(port.write("a"), { message: '"buffer" is not a Buffer' });
    });

    test("wait until the driver has the last byte", async (t) => {
      const { device, port } = await connect(t);
      const order: string[] = [];
      const writing = port.write(FLOOD).then(() => order.push("write"));
      const draining = port.drain().then(() => order.push("drain"));
      await assertWaiting(Promise.race([writing, draining]));
      assert.ok(FLOOD.equals((await device.readExact(FLOOD.length)).data));
      await draining;
      assert.deepEqual(order, ["write", "drain"]);
    });

    test("stop at XOFF and go on at XON", async (t) => {
      const { device, port } = await connect(t, { xon: true });
      await device.write("\x13a");
      assert.equal(await readText(port), "a");
      const writing = port.write(bytes("held"));
      await assertWaiting(writing);
      await device.write("\x11");
      await writing;
      assert.equal((await device.readText()).data, "held");
    });

    test("leave the host its timers, in a loop that never has to wait", async (t) => {
      const { port } = await connect(t);
      let hasFired = false;
      setTimeout(() => hasFired = true, 5);
      while (!hasFired) await port.write(bytes("a")).then(() => port.flush());
    });
  });

  describe(`${which}: the controls`, () => {
    test("flush discards unread input", async (t) => {
      const { device, port } = await connect(t);
      await deliver(device, "stale");
      assert.equal(await readText(port, 1), "s");
      await port.flush();
      await device.write("fresh");
      assert.equal(await readText(port), "fresh");
    });

    test("flush discards unsent output, and spares a waiting read", async (t) => {
      const { device, port } = await connect(t);
      const reading = readText(port);
      // A pseudo-terminal passes 4 KiB on to the device's side at once, and queues the rest.
      await port.write(Buffer.alloc(8000, "a"));
      await port.flush();
      await port.write(bytes("end"));
      assert.ok((await device.readUntil("end")).data.length <= 4096);
      await device.write("reply");
      assert.equal(await reading, "reply");
    });

    test("update changes the rate alone, and discards unread input", async (t) => {
      const { device, port } = await connect(t, { stopBits: 2, xoff: true });
      await deliver(device, "stale");
      await port.update({ baudRate: 57_600, stopBits: 1, other: true });
      assert.deepEqual(await port.getBaudRate(), { baudRate: 57_600 });
      assert.match(stty(device.path), /^speed 57600 [^]*\scstopb[^]*\sixoff/);
      await device.write("fresh");
      assert.equal(await readText(port), "fresh");
    });

    test("update and set check their arguments", async (t) => {
      const { port } = await connect(t);
      const notObject = { name: "TypeError", message: '"options" is not an object' };
      await assert.rejects(port.update(), notObject);
      await assert.rejects(port.set(), notObject);
      await assert.rejects(port.update({}), { message: '"options.baudRate" is not a number' });
    });

    test("set and get fail on a port with no modem lines, which stays usable", async (t) => {
      const { device, port } = await connect(t);
      const words = "Error: Inappropriate ioctl for device, cannot";
      await assert.rejects(port.set({ brk: true, lowLatency: true }), { message: `${words} set` });
      await assert.rejects(port.get(), { message: `${words} get` });
      await port.write(bytes("a"));
      assert.equal((await device.readText()).data, "a");
    });
  });

  describe(`${which}: close`, () => {
    test("has every later call rejected", async (t) => {
      const { port } = await connect(t);
      await port.close();
      const calls = {
        ...{ read: [bytes("a"), 0, 1], write: [bytes("a")], update: [{ baudRate: 1 }], set: [{}] },
        ...{ get: [], getBaudRate: [], flush: [], drain: [], close: [] },
      };
      for (const [name, args] of Object.entries(calls)) {
        await assert.rejects(port[name](...args), { message: "Port is not open" }, name);
      }
    });

    test("cancels a waiting read", async (t) => {
      const { port } = await connect(t);
      const reading = readText(port);
      await assertWaiting(reading);
      await Promise.all([assert.rejects(reading, CANCELED), port.close()]);
      await assert.rejects(reading, exported.BindingsError);
    });

    test("cancels a waiting write and its drain, and keeps what the driver had", async (t) => {
      const { device, port } = await connect(t);
      const waits = [port.write(FLOOD), port.drain()];
      await assertWaiting(Promise.race(waits));
      await Promise.all([...waits.map((wait) => assert.rejects(wait, CANCELED)), port.close()]);
      assert.ok(FLOOD.subarray(0, 8000).equals((await device.readExact(8000)).data));
    });

    test("delivers what was written", async (t) => {
      const { device, port } = await connect(t);
      await port.write(FLOOD.subarray(0, 8000));
      await port.close();
      assert.ok(FLOOD.subarray(0, 8000).equals((await device.readExact(8000)).data));
    });

    test("succeeds after an unplug that only a drain and a query of the rate have met", async (t) => {
      const { device, port } = await connect(t);
      await port.write(bytes("AT"));
      device.abort();
      await assert.rejects(port.getBaudRate());
      await assert.rejects(port.drain());
      await port.close();
    });

    test("succeeds after an unplug, which fails reads and writes", async (t) => {
      const { device, port } = await connect(t);
      const reading = readText(port);
      await assertWaiting(reading);
      device.abort();
      await assert.rejects(reading, (error) => !error.canceled);
      await assert.rejects(port.write(bytes("a")), { code: "EIO" });
      await assert.rejects(port.flush(), { message: "Error: Input/output error, cannot flush" });
      await assert.rejects(port.drain());
      assert.equal(port.isOpen, true);
      await port.close();
    });
  });

  describe(`${which}: under the stream`, () => {
    test('an unplug is a "close" event with disconnected', async (t) => {
      const { device, port } = await connectStream(t);
      await device.write("last");
      assert.equal(String(await once(port, "data")), "last");
      await assertWaiting(next(port, "close"));
      device.abort();
      const [error] = await once(port, "close");
      assert.deepEqual([error.disconnected, port.isOpen], [true, false]);
    });

    test("a close is no unplug, and the same object reads again once it is reopened", async (t) => {
      const { device, port } = await connectStream(t);
      port.resume();
      for (const word of ["one", "two", "three"]) {
        port.close();
        assert.deepEqual(await once(port, "close"), [null]);
        await promisify(port.open).call(port);
        await device.write(word);
        assert.equal(String(await once(port, "data")), word);
      }
    });

    test("an open ends late enough for a listener that an async caller adds", async (t) => {
      const { path } = await plugIn(t);
      for (const [event, options] of [["open", { path }], ["error", { path: "/dev/absent" }]]) {
        let hasEnded = false;
        const port = new SerialPortStream({ binding, baudRate: 9600, autoOpen: false, ...options });
        const ending = next(port, event).then(() => hasEnded = true);
        port.open();
        for (let depth = 0; depth < 100; depth++) await undefined;
        assert.equal(hasEnded, false);
        await ending;
        if (port.isOpen) await promisify(port.close).call(port);
      }
    });

    test("the error of a write that a close ends comes before the close's callback", async (t) => {
      const { port } = await connectStream(t);
      const events: string[] = [];
      port.on("error", ({ message }) => events.push(message)).write(FLOOD);
      await assertWaiting(next(port, "drain"));
      await new Promise((resolve) => port.close(() => resolve(events.push("closed"))));
      assert.deepEqual(events, ["Canceled", "closed"]);
    });

    test("a paused port loses nothing", async (t) => {
      const { device, port } = await connectStream(t, { highWaterMark: 1000 });
      await device.write(FLOOD);
      port.read(0);
      await delay(20);
      const chunks: Buffer[] = [];
      let length = 0;
      port.on("data", (chunk) => length += chunks[chunks.push(chunk) - 1].length);
      while (length < FLOOD.length) await once(port, "data");
      assert.ok(FLOOD.equals(Buffer.concat(chunks)));
    });
  });

  describe(`${which}: the process`, () => {
    async function start(t, action: string) {
      const device = await plugIn(t);
      const program = new URL("./programs/lifetime.ts", import.meta.url);
      const child = startProgram(program, [which, device.path, action]);
      t.after(() => child.kill());
      const ending = Promise.all([once(child, "close"), text(child.stderr)])
        .then(([[code], stderr]) => assert.deepEqual({ code, stderr }, { code: 0, stderr: "" }));
      const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
      const nextLine = async () => (await lines.next()).value;
      assert.equal(await nextLine(), "open");
      return { device, ending, nextLine };
    }

    test("ends with a port open and idle", async (t) => await (await start(t, "idle")).ending);

    test("lives while a read waits", async (t) => {
      const { device, ending, nextLine } = await start(t, "read");
      await assertWaiting(ending);
      await device.write("late");
      assert.equal(await nextLine(), "late");
      await ending;
    });

    test("lives while a write waits", async (t) => {
      const { device, ending, nextLine } = await start(t, "write");
      await assertWaiting(ending);
      assert.ok(FLOOD.equals((await device.readExact(FLOOD.length)).data));
      assert.equal(await nextLine(), "written");
      await ending;
    });

    test("may exit as soon as a write has finished", async (t) => {
      const { device, ending } = await start(t, "exit when written");
      await ending;
      assert.equal((await device.readText()).data, "last words");
    });

    test("exits quietly, with its own code, in the middle of a write", async (t) => {
      await (await start(t, "exit while writing")).ending;
    });
  });
}

if (process.platform !== "linux") test("conformance", { skip: "it needs Linux" }, () => {});
else {
  for (const which of runtime === "node" ? ["theirs", "ours"] : ["ours"]) {
    conform(which, await support.loadBinding(which));
  }
}
