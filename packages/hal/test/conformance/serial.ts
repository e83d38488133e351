// What every serial port does, real or simulated.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { type Future, timeout, UsageError } from "@pendant/futures";
import type { SerialOptions, SerialPort } from "@pendant/hal";
import { type Duplex, type ReadResult, StreamError } from "@pendant/streams";
import { conformance } from "@pendant/streams/testing";
import { attempt, run, Scope, sleep, type Task, yieldNow } from "@pendant/task";
import { failure, pattern, type TaskTest } from "./support.ts";

/** A port that is not open yet, and the device behind it. */
export interface SerialRig {
  readonly device: Duplex;
  open(options: SerialOptions): Future<SerialPort>;
  unplug(): void;
}

/** How a kind of port falls short of one that the kernel drives. */
export interface SerialLimits {
  /** The tests of these are left out. */
  readonly lacks?: readonly ("settings" | "breaks" | "locking" | "early input" | "exact flush")[];
  /** Whether an open needs turns of the event loop. */
  readonly opensSlowly?: boolean;
  /** For a port that bytes take a while to reach. */
  readonly remote?: {
    /** How many unread bytes it holds. */
    held(port: SerialPort): number;
    /** Whether it knows of an unplug. */
    isLost(port: SerialPort): boolean;
    /** Whether the kernel has a connection to its server, even one that it has closed. */
    isConnected(port: SerialPort): boolean;
    /** Waits until its server has heard all that it has said. */
    roundTrip(port: SerialPort): Future<unknown>;
  };
}

export function* until(isDone: () => boolean): Task<void> {
  while (!isDone()) yield* sleep(1);
}

const OPTIONS = { baudRate: 115200 };

export function* dataOf<T>(read: Future<ReadResult<{ status: "data"; data: T }>>): Task<T> {
  const result = yield* read;
  assert.equal(result.status, "data");
  return result.data;
}

/** Runs the checks of a serial port, and those of a stream in each direction. */
export function allConformance(
  test: TaskTest,
  makeRig: (s: Scope) => Task<SerialRig>,
  limits: SerialLimits = {},
): void {
  serialConformance(test, makeRig, limits);
  for (const direction of ["from the device", "to the device"]) {
    const isInbound = direction === "from the device";
    const open = async () => {
      const s = new Scope();
      const { device, open, unplug } = await run(makeRig(s));
      const port = await open({ baudRate: 50_000_000, ...flowControlWithin(limits) });
      const [reader, writer] = isInbound ? [port, device] : [device, port];
      return { reader, writer, sever: unplug, close: () => s.join() };
    };
    describe(`as a stream ${direction}`, () => {
      for (const check of conformance({ open, ends: false, breakable: isInbound })) {
        // It has the device send before a purge can have got there. Another test waits for that.
        const racesPurge = isInbound && limits.remote && check.name.includes("discarded input");
        if (!racesPurge) it(check.name, check.run);
      }
    });
  }
}

function flowControlWithin({ lacks }: SerialLimits): Partial<SerialOptions> {
  return lacks?.includes("settings") ? {} : { flowControl: "hardware" };
}

export function serialConformance(
  test: TaskTest,
  makeRig: (s: Scope) => Task<SerialRig>,
  limits: SerialLimits = {},
): void {
  const { lacks = [], remote } = limits;
  const has = (feature: typeof lacks[number]) => !lacks.includes(feature);
  const arrived = (port: SerialPort, count: number) =>
    until(() => remote === undefined || remote.held(port) >= count);
  function* unplug(port: SerialPort, rig: SerialRig): Task<void> {
    rig.unplug();
    yield* until(() => remote?.isLost(port) ?? true);
  }
  const withPort = (
    title: string,
    body: (port: SerialPort, rig: SerialRig, s: Scope) => Task<void>,
  ) =>
    test(title, function* (s) {
      const rig = yield* makeRig(s);
      yield* body(s.use(yield* rig.open(OPTIONS)), rig, s);
    });

  withPort("carries every byte value both ways, unchanged", function* (port, { device }) {
    const all = Uint8Array.from({ length: 256 }, (_, byte) => byte);
    yield* port.write(all);
    assert.deepEqual(yield* dataOf(device.readExact(256)), all);
    yield* device.write(all);
    assert.deepEqual(yield* dataOf(port.readExact(256)), all);
  });

  withPort("wakes a read for input that comes much later", function* (port, { device }, s) {
    const line = s.spawn(dataOf(port.readLine()));
    yield* sleep(100);
    yield* device.write("hi\n");
    assert.equal(yield* line, "hi");
  });

  if (has("early input")) {
    test("keeps what the device sent before the open", function* (s) {
      const rig = yield* makeRig(s);
      yield* rig.device.write("early\n");
      const port = s.use(yield* rig.open(OPTIONS));
      yield* rig.device.write("hi\n");
      assert.equal(yield* dataOf(port.readLine()), "early");
      assert.equal(yield* dataOf(port.readLine()), "hi");
    });
  }

  withPort("keeps half a reply through a timeout", function* (port, { device }) {
    yield* device.write("PO");
    yield* port.peek(2);
    assert.equal((yield* port.readLine({ timeout: 10 })).status, "timeout");
    yield* device.write("NG\n");
    assert.equal(yield* dataOf(port.readLine()), "PONG");
  });

  withPort("gathers a frame that trickles in, by length or by silence", function* (port, rig, s) {
    const frame = pattern(9);
    function* trickle(): Task<void> {
      for (const byte of frame) {
        yield* rig.device.write(Uint8Array.of(byte));
        yield* sleep(2);
      }
    }
    s.spawn(trickle());
    assert.deepEqual(yield* dataOf(port.readExact(9)), frame);
    s.spawn(trickle());
    assert.deepEqual(yield* dataOf(port.readUntilIdle(500)), frame);
  });

  for (const first of ["nothing", "a frame", "a peek", "an unplug"]) {
    withPort(`keeps apart the frames that it reads late, after ${first}`, function* (port, rig) {
      const frame = function* () {
        return new TextDecoder().decode(yield* dataOf(port.readUntilIdle(20, { maxLength: 4 })));
      };
      if (first === "a frame") {
        yield* rig.device.write("0");
        assert.equal(yield* frame(), "0");
      }
      let sent = 0;
      for (const text of ["AAA", "BB", "CCCC"]) {
        yield* rig.device.write(text);
        yield* rig.device.flush();
        yield* arrived(port, sent += text.length);
        // Two sleeps, so that the port has seen the silence however late the first one ends.
        yield* sleep(25);
        yield* sleep(25);
      }
      if (first === "a peek") yield* port.peek(9);
      if (first === "an unplug") yield* unplug(port, rig);
      assert.deepEqual([yield* frame(), yield* frame(), yield* frame()], ["AAA", "BB", "CCCC"]);
    });
  }

  withPort("discards input at every level", function* (port, { device }) {
    yield* device.write("a\nb\npar");
    assert.equal(yield* dataOf(port.readLine()), "a");
    yield* device.write("tial\n");
    yield* device.flush();
    yield* arrived(port, 10);
    port.discardInput();
    if (remote) yield* remote.roundTrip(port);
    yield* device.write("c\n");
    assert.equal(yield* dataOf(port.readLine()), "c");
  });

  withPort("tells a waiting read of an unplug, with no write", function* (port, rig, s) {
    yield* rig.device.write("ab\n");
    assert.equal(yield* dataOf(port.readLine()), "ab");
    const reading = s.spawn(failure("disconnected", port.readLine()));
    yield* sleep(5);
    rig.unplug();
    const error = yield* reading;
    assert.equal(error.path, port.path);
    if (!remote) assert.equal(error.code, "EIO");
    yield* failure("disconnected", port.read());
    yield* failure("disconnected", port.write("x"));
  });

  withPort("delivers what came before an unplug, though nobody was reading", function* (port, rig) {
    const sent = pattern(20_000);
    yield* rig.device.write(sent);
    yield* rig.device.flush();
    yield* arrived(port, sent.length);
    yield* unplug(port, rig);
    assert.deepEqual(yield* dataOf(port.readExact(sent.length)), sent);
    yield* failure("disconnected", port.read());
  });

  withPort("drains the lines that it has read ahead, even after an unplug", function* (port, rig) {
    const drain = () => port.drainLines().map(({ data, fragment }) => [data, fragment]);
    assert.deepEqual(drain(), []);
    yield* rig.device.write("a\nb\nc");
    yield* rig.device.flush();
    yield* arrived(port, 5);
    assert.deepEqual(drain(), [["a", false], ["b", false]]);
    yield* rig.device.write("d\ne");
    yield* rig.device.flush();
    yield* arrived(port, 4);
    yield* unplug(port, rig);
    assert.deepEqual(drain(), [["cd", false], ["e", true]]);
    assert.deepEqual(drain(), []);
    yield* failure("disconnected", port.read());
  });

  withPort("tells a waiting write of an unplug", function* (port, rig, s) {
    yield* port.configure(flowControlWithin(limits));
    const writing = s.spawn(failure("disconnected", function* () {
      for (;;) yield* port.write(pattern(65_536));
    }));
    yield* sleep(20);
    rig.unplug();
    yield* writing;
  });

  withPort("fails a waiting read at a close, and can be closed twice", function* (port, _, s) {
    const reading = s.spawn(attempt(port.read()));
    yield* yieldNow();
    assert.equal((yield* port.close()).status, "closed");
    const result = yield* reading;
    assert.ok(!result.ok && result.error instanceof StreamError);
    assert.match(result.error.message, /closed/);
    assert.equal((yield* port.close()).status, "closed");
    yield* failure("closed", port.configure({ baudRate: 9600 }));
    yield* failure("closed", port.sendBreak());
    assert.throws(() => port.getSignals(), { kind: "closed" });
  });

  withPort("sends what was written before it closes", function* (port, { device }, s) {
    const sent = pattern(50_000);
    const received = s.spawn(dataOf(device.readExact(sent.length)));
    yield* port.write(sent);
    yield* port.close();
    assert.deepEqual(yield* received, sent);
  });

  test("gives up a close when the device takes nothing, and counts the loss", function* (s) {
    const rig = yield* makeRig(s);
    const port = yield* rig.open({
      baudRate: 50e6,
      closeTimeout: 50,
      ...flowControlWithin(limits),
    });
    while ((yield* port.write(pattern(65_536), { timeout: 100 })).status === "accepted");
    if (remote) assert.ok(remote.isConnected(port));
    const error = yield* failure("timeout", function* () {
      while ((yield* port.close({ timeout: 10 })).status === "timeout");
    });
    assert.match(error.message, /so [1-9]\d* bytes were not sent/);
    // ser2net 4.3 now and then stays busy for good after this, though its client has gone.
    if (remote) yield* until(() => !remote.isConnected(port));
    else s.use(yield* rig.open(OPTIONS));
  });

  if (has("locking")) {
    withPort("is exclusive while open, and free once closed", function* (port, rig, s) {
      yield* failure("busy", rig.open(OPTIONS));
      yield* port.close();
      const again = s.use(yield* rig.open(OPTIONS));
      yield* rig.device.write("again\n");
      assert.equal(yield* dataOf(again.readLine()), "again");
    });
  }

  test("opens nothing if the open is dropped or refused", function* (s) {
    const rig = yield* makeRig(s);
    rig.open(OPTIONS).drop();
    for (const wrong of [{ baudRate: 0 }, { baudrate: 9600 }, { maxLength: -1 }, { parity: "N" }]) {
      const result = yield* attempt(rig.open({ ...OPTIONS, ...wrong } as SerialOptions));
      assert.ok(!result.ok && result.error instanceof UsageError);
      assert.ok(result.error.message.includes(Object.keys(wrong)[0]), result.error.message);
    }
    const opened = yield* timeout(rig.open(OPTIONS), 0);
    assert.equal(opened.ok, !limits.opensSlowly);
    s.use(opened.ok ? opened.value : yield* rig.open(OPTIONS));
  });

  if (has("settings")) {
    withPort("changes only the settings that are named, and keeps input", function* (port, rig) {
      yield* rig.device.write("kept\n");
      yield* rig.device.flush();
      yield* port.configure({ stopBits: 2 });
      yield* port.configure({ baudRate: 250_000 });
      port.configure({ baudRate: 300 }).drop();
      assert.deepEqual(port.settings, {
        baudRate: 250_000,
        dataBits: 8,
        parity: "none",
        stopBits: 2,
        flowControl: "none",
        hangUpOnClose: true,
        rs485: undefined,
      });
      assert.equal(yield* dataOf(port.readLine()), "kept");
    });
  }

  if (has("settings")) {
    withPort("stops at XOFF and goes on at XON", function* (port, { device }) {
      yield* port.configure({ flowControl: "software" });
      yield* device.write("\x13stop\n");
      assert.equal(yield* dataOf(port.readLine()), "stop");
      yield* port.write("held\n");
      const { status } = yield* port.flush({ timeout: 20 });
      if (has("exact flush")) assert.equal(status, "timeout");
      assert.equal(device.tryRead().status, "timeout");
      yield* device.write("\x11");
      assert.equal(yield* dataOf(device.readLine()), "held");
    });
  }

  if (!has("breaks")) return;

  for (const end of ["close", "abort"] as const) {
    withPort(`fails a break that its ${end} cuts short`, function* (port, _rig, s) {
      const breaking = s.spawn(failure("closed", port.sendBreak(Infinity)));
      yield* sleep(1);
      void port[end]();
      yield* breaking;
    });
  }

  withPort("closes during an endless break, and sends what it held", function* (port, rig, s) {
    s.spawn(failure("closed", port.sendBreak(Infinity)));
    yield* sleep(1);
    yield* port.write("after\n");
    yield* port.close();
    assert.equal(yield* dataOf(rig.device.readLine()), "after");
  });

  withPort("holds back writes during a break, until it is cancelled", function* (port, rig, s) {
    const breaking = s.background(port.sendBreak(Infinity));
    yield* sleep(1);
    yield* port.write("after\n");
    assert.equal((yield* rig.device.read({ timeout: 20 })).status, "timeout");
    breaking.cancel();
    assert.equal(yield* dataOf(rig.device.readLine()), "after");
  });
}
