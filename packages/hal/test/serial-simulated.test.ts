import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { now, timeout } from "@pendant/futures";
import type { SerialOptions } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { type Scope, scope, sleep } from "@pendant/task";
import { cancelAtEveryWait } from "@pendant/task/testing";
import { dataOf } from "./conformance/serial.ts";
import { failure, inSimulatedTime as test, pattern } from "./conformance/support.ts";

/** At 10,000 baud a byte takes 1 ms. */
function* connect(s: Scope, options?: Partial<SerialOptions>, serial = new SimulatedSerial()) {
  const port = yield* s.use(serial).open({ baudRate: 10_000, ...options });
  return { serial, device: serial.device, port: s.use(port) };
}

describe("a wait for a modem line", () => {
  test("sees a pulse, and keeps what a dropped wait did not give", function* (s) {
    const serial = s.use(new SimulatedSerial());
    const port = s.use(yield* serial.open({ baudRate: 9600 }));
    const ring = s.spawn(port.waitForSignalChange("ri"));
    const dropped = s.background(port.waitForSignalChange("dcd"));
    yield* sleep(1);
    dropped.cancel();
    yield* sleep(1);
    for (const ri of [true, false]) serial.setSignals({ ri, dcd: true });
    assert.deepEqual(yield* ring, { cts: true, dsr: true, dcd: true, ri: false, changed: ["ri"] });
    assert.deepEqual((yield* port.waitForSignalChange()).changed, ["dcd"]);
    assert.throws(() => port.waitForSignalChange("dtr" as "dsr"), /modem line.*"dtr"/);
  });

  for (const kind of ["closed", "disconnected"]) {
    test(`fails when the port is ${kind}`, function* (s) {
      const serial = s.use(new SimulatedSerial());
      const port = s.use(yield* serial.open({ baudRate: 9600 }));
      s.spawn(failure(kind, port.waitForSignalChange()));
      yield* sleep(1);
      if (kind === "closed") port.abort();
      else serial.unplug();
    });
  }
});

describe("output that a stalled line holds", () => {
  function* stall(s: Scope) {
    const { serial, device, port } = yield* connect(s, { flowControl: "hardware" });
    serial.setSignals({ cts: false });
    yield* port.write("a".repeat(5000));
    return { device, port, resume: () => serial.setSignals({ cts: true }), serial };
  }

  test("keeps flushToDriver waiting only until the driver has it", function* (s) {
    const { device, port, resume } = yield* stall(s);
    assert.equal((yield* timeout(port.flushToDriver(), 1000)).ok, false);
    resume();
    yield* port.flushToDriver();
    assert.equal(port.unsent, 0);
    assert.equal(device.tryReadExact(5000).status, "timeout");
    yield* device.readExact(5000);
  });

  test("fails flushToDriver at an unplug", function* (s) {
    const { port, serial } = yield* stall(s);
    s.spawn(failure("disconnected", port.flushToDriver()));
    yield* sleep(1);
    serial.unplug();
  });

  for (const [discard, kept] of [["discardUnsent", 4096], ["discardOutput", 0]] as const) {
    test(`is cut to ${kept} bytes by ${discard}, which spares the next write`, function* (s) {
      const { device, port, resume } = yield* stall(s);
      port[discard]();
      assert.equal(port.unsent, 0);
      yield* port.write("end");
      resume();
      assert.equal((yield* device.readUntil("end")).data, "a".repeat(kept));
    });
  }
});

describe("a held break", () => {
  test("follows earlier writes, and lasts until it is ended or the port closes", function* (s) {
    const { serial, device, port } = yield* connect(s);
    yield* port.write("first");
    yield* port.setBreak(true);
    assert.equal(device.tryReadText().data, "first");
    yield* sleep(60_000);
    assert.equal(serial.isInBreak, true);
    yield* port.setBreak(false);
    assert.equal(serial.isInBreak, false);
    yield* port.setBreak(true);
    yield* port.close();
    assert.equal(serial.isInBreak, false);
    yield* failure("closed", port.setBreak(true));
  });
});

describe("a simulated line", () => {
  test("takes the time that a wire would", function* (s) {
    const { port, device } = yield* connect(s);
    yield* device.write(pattern(10_000));
    yield* port.readExact(10_000);
    assert.equal(now(), 10_000);
    yield* port.configure({ parity: "even", stopBits: 2 });
    yield* port.write(pattern(100));
    yield* port.flush();
    assert.equal(Math.round(now()), 10_120);
  });

  for (const baudRate of [300, 9600]) {
    test(`at ${baudRate} baud is given up two seconds after flow control stops it`, function* (s) {
      const { serial, port } = yield* connect(s, { baudRate, flowControl: "hardware" });
      yield* port.write(pattern(20_000));
      s.spawn(function* () {
        yield* sleep(250);
        serial.setSignals({ cts: false });
      });
      const error = yield* failure("timeout", port[Symbol.asyncDispose]());
      assert.match(error.message, /so 19\d{3} bytes were not sent/);
      assert.ok(now() >= 2100 && now() <= 2400, `${now()}`);
    });
  }

  test("that is slow, and still moving, is disposed with nothing lost", function* (s) {
    const { port, device } = yield* connect(s, { baudRate: 300 });
    const received = s.spawn(dataOf(device.readExact(6000)));
    yield* port.write(pattern(6000));
    yield* port[Symbol.asyncDispose]();
    assert.deepEqual(yield* received, pattern(6000));
  });

  test("answers from a script, after a delay", function* (s) {
    const { serial, port } = yield* connect(s);
    s.background(serial.respond({ AT: "OK\r\n" }, { delay: 100 }));
    yield* port.write("toString\rAT\r");
    assert.equal(yield* dataOf(port.readLine()), "OK");
    assert.equal(now(), 12 + 100 + 3);
  });

  test("is garbage at the wrong rate, and counts it", function* (s) {
    const { port, device } = yield* connect(s, {}, new SimulatedSerial({ baudRate: 9600 }));
    yield* device.write("hello");
    assert.notEqual(new TextDecoder().decode(yield* dataOf(port.readExact(5))), "hello");
    assert.equal(port.lineErrors().framing, 5);
    yield* port.configure({ baudRate: 9600 });
    yield* device.writeLine("hello");
    assert.equal(yield* dataOf(port.readLine()), "hello");
  });

  test("flips single bits as noise, the same ones for the same seed", function* (s) {
    const { serial, port, device } = yield* connect(s);
    const heard: Uint8Array[] = [];
    for (const seed of [1, 1, 2]) {
      serial.setNoise(0.1, seed);
      yield* device.write(new Uint8Array(1000));
      heard.push(yield* dataOf(port.readExact(1000)));
    }
    const hit = heard[0].filter((byte) => byte !== 0);
    assert.ok(hit.length > 60 && hit.length < 140, `${hit.length} bytes were hit`);
    assert.ok(hit.every((byte) => Number.isInteger(Math.log2(byte))));
    assert.deepEqual(heard[1], heard[0]);
    assert.notDeepEqual(heard[2], heard[0]);
  });

  test("reads a byte with bad parity as zero", function* (s) {
    const { serial, port, device } = yield* connect(s, { parity: "even" });
    serial.setNoise(1);
    yield* device.write("ab");
    assert.deepEqual([...yield* dataOf(port.readExact(2))], [0, 0]);
    assert.equal(port.lineErrors().parity, 2);
  });

  test("overruns when nobody reads and there is no flow control", function* (s) {
    const { port, device } = yield* connect(s);
    yield* device.write(pattern(65_536 + 10));
    yield* device.flush();
    assert.equal(port.lineErrors().overrun, 10);
  });

  test("waits for CTS, and shows each side the other's lines", function* (s) {
    const { serial, port, device } = yield* connect(s, { flowControl: "hardware" });
    serial.setSignals({ cts: false, ri: true });
    port.setSignals({ dtr: false });
    const expected = { dtr: false, rts: true, cts: false, dsr: true, dcd: false, ri: true };
    assert.deepEqual(port.getSignals(), expected);
    assert.deepEqual(serial.signals, { dtr: false, rts: true });
    yield* port.write("abc");
    yield* sleep(1000);
    serial.setSignals({ cts: true });
    yield* device.readExact(3);
    assert.equal(now(), 1003);
    yield* port.close();
    assert.deepEqual(serial.signals, { dtr: false, rts: false });
  });

  test("sends a break between what came before and what came after", function* (s) {
    const { serial, port, device } = yield* connect(s);
    yield* port.write("abc");
    s.spawn(port.sendBreak(100));
    yield* sleep(50);
    assert.ok(serial.isInBreak);
    yield* port.write("d");
    yield* device.readExact(4);
    assert.deepEqual([now(), serial.isInBreak], [104, false]);
  });

  test("fails a configure and a break that wait for output as closed, at an abort", function* (s) {
    const { port } = yield* connect(s);
    yield* port.write("still on the wire");
    const waits = [port.configure({ baudRate: 300 }), port.sendBreak()];
    for (const wait of waits) s.spawn(failure("closed", wait));
    yield* sleep(1);
    port.abort();
  });

  test("keeps its controls once a web stream has ended only the reading", function* (s) {
    const { serial, port } = yield* connect(s);
    const breaking = s.spawn(port.sendBreak(10));
    yield* sleep(1);
    void port.toReadableStream().cancel();
    yield* breaking;
    assert.equal(serial.isInBreak, false);
    port.setSignals({ dtr: false });
    yield* port.configure({ baudRate: 300 });
    assert.deepEqual([serial.signals.dtr, port.settings.baudRate], [false, 300]);
  });

  test("loses what is on the wire at an unplug, and can be plugged in again", function* (s) {
    const { serial, port, device } = yield* connect(s);
    yield* device.write("abcdef");
    yield* sleep(2);
    serial.unplug();
    yield* failure("not-found", serial.open({ baudRate: 9600 }));
    serial.plugIn();
    const again = s.use(yield* serial.open({ baudRate: 9600 }));
    yield* device.writeLine("new");
    assert.equal(yield* dataOf(port.readText()), "ab");
    yield* failure("disconnected", port.read());
    yield* port.close();
    assert.equal(yield* dataOf(again.readLine()), "new");
  });

  test("reports output that an unplug cut off", function* (s) {
    const { serial, port } = yield* connect(s);
    yield* port.write("never arrives");
    serial.unplug();
    yield* failure("disconnected", port.close());
  });

  it("leaves no timer, break or open port, wherever a dialogue is cancelled", () =>
    cancelAtEveryWait(({ afterRun }) =>
      scope(function* (s) {
        const serial = new SimulatedSerial();
        afterRun(() => assert.deepEqual([serial.isInBreak, serial.signals.dtr], [false, false]));
        s.background(serial.respond({ AT: "OK\r" }));
        const port = s.use(yield* serial.open({ baudRate: 9600 }));
        yield* port.sendBreak(10);
        yield* port.write("AT\r");
        yield* port.configure({ baudRate: 19_200 });
        yield* port.readLine({ timeout: 1000 });
      })
    ).then(() => {}));
});
