// What a pseudo-terminal cannot show, and what the native binding does differently or not at all.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import process from "node:process";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { DeviceError } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { autoDetect, LinuxPortBinding } from "@pendant/serialport";
import { run } from "@pendant/task";
import { SerialPortStream } from "@serialport/stream";
import { toPortInfo } from "../src/list.ts";
import { toSerialOptions, withDefaults } from "../src/options.ts";
import { assertWaiting, FLOOD, openAt, plugIn, readText } from "./support.ts";

const binding = autoDetect();

/** A port of the binding on a simulated line, which has a speed and modem lines. */
async function simulate(t, options = {}) {
  const serial = new SimulatedSerial();
  t.after(() => serial[Symbol.dispose]());
  async function open(options) {
    const openOptions = withDefaults(options);
    return new LinuxPortBinding(await serial.open(toSerialOptions(openOptions)), openOptions);
  }
  const port = await open({ path: "simulated", baudRate: 115_200, ...options });
  return { serial, device: serial.device, port, open };
}

describe("on a line with a speed and modem lines", () => {
  test("set drives every flag at each call, in the order of the calls", async (t) => {
    const { serial, port } = await simulate(t);
    await port.set({ brk: true, dtr: true, rts: false, cts: true });
    assert.deepEqual([serial.isInBreak, serial.signals], [true, { dtr: true, rts: false }]);
    await Promise.all([port.set({ brk: true, dtr: true }), port.set({ rts: 1 })]);
    assert.deepEqual([serial.isInBreak, serial.signals], [false, { dtr: false, rts: true }]);
  });

  test("a set that is not waited for takes effect before a close", async (t) => {
    const { serial, port } = await simulate(t, { hupcl: false });
    await Promise.all([port.set({ dtr: true }), port.set({ rts: true }), port.close()]);
    assert.deepEqual(serial.signals, { dtr: false, rts: true });
  });

  test("get reads the device's lines", async (t) => {
    const { serial, port } = await simulate(t);
    serial.setSignals({ cts: false, dsr: true, dcd: true });
    assert.deepEqual(await port.get(), { cts: false, dsr: true, dcd: true, lowLatency: false });
  });

  test("drain waits for the wire, and flush ends that wait", async (t) => {
    const { serial, device, port } = await simulate(t, { rtscts: true });
    serial.setSignals({ cts: false });
    await port.write(Buffer.from("stale"));
    const draining = port.drain();
    await assertWaiting(draining);
    await Promise.all([port.flush(), port.write(Buffer.from("fresh")), draining]);
    serial.setSignals({ cts: true });
    assert.equal((await device.readUntil("fresh")).data, "");
  });

  test("a close during a drain sends everything, and both finish", async (t) => {
    const { serial, device, port } = await simulate(t, { rtscts: true });
    serial.setSignals({ cts: false });
    await port.write(Buffer.from("last"));
    const draining = port.drain();
    await assertWaiting(draining);
    const closing = port.close();
    await assertWaiting(Promise.race([draining, closing]));
    serial.setSignals({ cts: true });
    await Promise.all([draining, closing]);
    assert.equal((await device.readUntil("last")).data, "");
  });

  test("a close cancels an update that a stalled line holds up", async (t) => {
    const { serial, port } = await simulate(t, { rtscts: true });
    serial.setSignals({ cts: false });
    await port.write(Buffer.from("held"));
    const held = [port.update({ baudRate: 9600 }), port.write(Buffer.from("next"))];
    const closing = port.close();
    await Promise.all(held.map((call) => assert.rejects(call, { canceled: true })));
    serial.unplug();
    await closing;
  });

  test("update first sends what was written", async (t) => {
    const { device, port } = await simulate(t);
    await Promise.all([port.write(Buffer.from("switch")), port.update({ baudRate: 9600 })]);
    assert.equal(device.tryReadText().data, "switch");
    assert.deepEqual(await port.getBaudRate(), { baudRate: 9600 });
  });

  test("a write that follows an update goes at the new rate", async (t) => {
    const { serial, device, port } = await simulate(t, { rtscts: true });
    serial.setSignals({ cts: false });
    await port.write(Buffer.from("old"));
    const updating = port.update({ baudRate: 300 });
    const writing = port.write(Buffer.alloc(300, "n"));
    await assertWaiting(writing);
    serial.setSignals({ cts: true });
    await Promise.all([updating, writing]);
    assert.match(device.tryReadText().data, /^oldn{0,299}$/);
    serial.unplug();
  });

  test("a close delivers a write that was waiting for a setting", async (t) => {
    const { device, port } = await simulate(t);
    await port.write(Buffer.from("one "));
    const updating = port.update({ baudRate: 57_600 });
    await Promise.all([updating, port.write(Buffer.from("two")), port.close()]);
    assert.equal(device.tryReadText().data, "one two");
  });

  test("the stream's drain covers the writes that it had queued", async (t) => {
    const { device, port: first, open } = await simulate(t);
    await first.close();
    const port = new SerialPortStream({ binding: { open }, path: "simulated", baudRate: 9600 });
    await once(port, "open");
    for (const word of ["one ", "two ", "three"]) port.write(word);
    await promisify(port.drain).call(port);
    assert.equal(device.tryReadText().data, "one two three");
    await promisify(port.close).call(port);
  });
});

describe("on a pseudo-terminal", { skip: process.platform !== "linux" && "it needs Linux" }, () => {
  test("a read outlives the Pendant task that began it", async (t) => {
    const device = await plugIn(t);
    let reading;
    await run(async () => void (reading = readText(await openAt(t, binding, device.path))));
    await assertWaiting(reading);
    await device.write("later");
    assert.equal(await reading, "later");
  });

  test("a write that a close follows at once is delivered, and is no error", async (t) => {
    const device = await plugIn(t);
    const port = await openAt(t, binding, device.path);
    await Promise.all([port.write(Buffer.from("bye")), port.drain(), port.close()]);
    assert.equal((await device.readText()).data, "bye");
  });

  test("an open waits for a close that has not been waited for", async (t) => {
    const device = await plugIn(t);
    let port = await openAt(t, binding, device.path);
    for (const word of ["one", "two"]) {
      await port.write(Buffer.from(word));
      [, port] = await Promise.all([port.close(), openAt(t, binding, device.path)]);
    }
  });

  test("flush ends a write that is waiting", async (t) => {
    const device = await plugIn(t);
    const port = await openAt(t, binding, device.path);
    await Promise.all([port.write(FLOOD), port.flush(), port.write(Buffer.from("end"))]);
    assert.ok((await device.readUntil(Buffer.from("end"))).data.length <= 4096);
  });

  test("a write may be larger than a Writer takes by default", async (t) => {
    const device = await plugIn(t);
    const port = await openAt(t, binding, device.path);
    const writing = port.write(Buffer.alloc(17 << 20));
    await assertWaiting(writing);
    await Promise.all([assert.rejects(writing, { canceled: true }), port.close()]);
  });

  test("a read outside its buffer is refused, and takes nothing", async (t) => {
    const device = await plugIn(t);
    const port = await openAt(t, binding, device.path);
    await device.write("a");
    await assert.rejects(port.read(Buffer.alloc(4), -1, 2), /whole numbers, not -1 and 2/);
    assert.equal(await readText(port), "a");
  });

  test("an error in the C library's words has the remedy in its cause", async () => {
    const { cause } = await binding.open({ path: "/dev/absent", baudRate: 1 }).catch((e) => e);
    assert.ok(cause instanceof DeviceError);
    assert.match(cause.message, /plugged in/);
  });

  test("list works apart from its binding, as SerialPort.list", async () => {
    const { list } = binding;
    for (const { path } of await list()) assert.match(path, /^\/dev\//);
  });
});

test("framing is read as loosely as the native binding reads it", () => {
  const framing = (options) => {
    const given = withDefaults({ path: "a", baudRate: "9600", ...options });
    const { baudRate, dataBits, parity, stopBits } = toSerialOptions(given);
    return [baudRate, dataBits, parity, stopBits].join();
  };
  assert.equal(framing({ dataBits: "7", parity: "E", stopBits: "2" }), "9600,7,even,2");
  assert.equal(framing({ dataBits: 5, parity: "Odd" }), "9600,5,odd,1");
  assert.equal(framing({ parity: "mark" }), "9600,8,mark,1");
  assert.equal(framing({ parity: "space" }), "9600,8,space,1");
  assert.equal(framing({ dataBits: null, parity: false, stopBits: 0 }), "9600,8,none,1");
  assert.equal(framing({ parity: "" }), "9600,8,none,1");
});

test("a listed port has the fields, and the forms, that udev gives", () => {
  const usb = {
    vendorId: 0x403,
    productId: 0xea60,
    manufacturer: "A & B",
    serialNumber: " 1  2/3",
  };
  const byIdPath = "/dev/serial/by-id/usb-A_B-if00-port0";
  const listed = toPortInfo({ path: "/dev/ttyUSB0", byIdPath, usb });
  assert.deepEqual(listed, {
    ...{ path: "/dev/ttyUSB0", manufacturer: "A & B", serialNumber: "1_2_3" },
    ...{ pnpId: "usb-A_B-if00-port0", locationId: undefined, vendorId: "0403", productId: "ea60" },
  });
  const nameless = toPortInfo({ usb: { vendorId: 0x1a86, productId: 1, serialNumber: "\ufffd" } });
  assert.deepEqual([nameless.manufacturer, nameless.serialNumber], ["1a86", undefined]);
  const blank = Object.fromEntries(Object.keys(listed).map((key) => [key, undefined]));
  assert.deepEqual(toPortInfo({ path: "/dev/ttyS0" }), { ...blank, path: "/dev/ttyS0" });
});
