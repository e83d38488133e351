// openDevice, on the devices that any Linux machine has.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { join, timeout } from "@pendant/futures";
import { ioctlRequest, openDevice } from "@pendant/hal";
import { sleep, withTimeout } from "@pendant/task";
import { REQUEST, TERMIOS2 } from "../src/serial/abi.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { loadSys, replaceSys } from "../src/sys/sys.ts";
import { dataOf } from "./conformance/serial.ts";
import { bytes, failure, inRealTime as test, pattern } from "./conformance/support.ts";
import { needsLinux, ptyIn, termiosOf } from "./serial-support.ts";

describe("a character device", needsLinux, () => {
  test("loses nothing to a timeout or a cancel, and serves readers in turn", function* (s) {
    const pty = yield* ptyIn(s);
    const device = s.use(yield* openDevice(pty.path));
    assert.equal((yield* timeout(device.read(), 1)).ok, false);
    yield* s.spawn(async () => {
      const cancelled = withTimeout(async () => await device.read(), 1);
      await assert.rejects(async () => await cancelled, { name: "TimeoutError" });
    });
    const readers = [1, 1, 10].map((length) => s.spawn(device.read(length)));
    yield* sleep(1);
    yield* pty.write(bytes(1, 2, 3, 4));
    for (const [at, expected] of [bytes(1), bytes(2), bytes(3, 4)].entries()) {
      assert.deepEqual(yield* readers[at], expected);
    }
  });

  test("has its read refused by join, which could not give it back", function* (s) {
    const device = s.use(yield* openDevice("/dev/zero"));
    assert.throws(() => join(device.read(), sleep(1)), /input from \/dev\/zero is refused/);
  });

  test("waits for room, and keeps writes whole and in order", function* (s) {
    const pty = yield* ptyIn(s);
    const device = s.use(yield* openDevice(pty.path));
    const long = pattern(300_000);
    for (const data of [long, [1, 2]]) s.spawn(device.write(data));
    assert.deepEqual(yield* dataOf(pty.readExact(long.length)), long);
    assert.deepEqual(yield* dataOf(pty.readExact(2)), bytes(1, 2));
  });

  test("makes ioctls, and refuses one that would overrun its argument", function* (s) {
    const pty = yield* ptyIn(s);
    const device = s.use(yield* openDevice(pty.path));
    const room = new Uint8Array(TERMIOS2.sizeof + 8).fill(7);
    assert.equal(device.ioctl(REQUEST.TCGETS2, new DataView(room.buffer, 4, TERMIOS2.sizeof)), 0);
    assert.deepEqual(room, bytes(7, 7, 7, 7, ...termiosOf(pty.path).bytes, 7, 7, 7, 7));
    for (const argument of [new Uint8Array(4), 0, undefined, "text" as never]) {
      assert.throws(() => device.ioctl(REQUEST.TCGETS2, argument), { name: "UsageError" });
    }
    // TCGETS is older than sizes in request numbers, and writes 36 bytes.
    const guarded = new Uint8Array(64).fill(7);
    device.ioctl(0x5401, guarded.subarray(0, 4));
    assert.deepEqual(guarded.subarray(4), new Uint8Array(60).fill(7));
    assert.throws(() => device.ioctl(ioctlRequest("none", 0xee, 1)), { kind: "unsupported" });
  });

  test("fails its waiters when it is closed, or goes away", function* (s) {
    const pty = yield* ptyIn(s);
    const [closed, left] = [yield* openDevice(pty.path), s.use(yield* openDevice(pty.path))];
    const waiters = [0, 1].map(() => s.spawn(failure("closed", closed.read())));
    const last = s.spawn(failure("disconnected", left.read()));
    yield* sleep(1);
    yield* closed.close();
    for (const waiter of waiters) yield* waiter;
    assert.throws(() => closed.ioctl(0x5401), { kind: "closed" });
    pty.abort();
    yield* last;
  });

  test("waits by the clock for a driver that epoll refuses", function* (s) {
    const real = loadSys("a test");
    let refusals = 3;
    const read = (fd: number, into: Uint8Array) =>
      refusals-- > 0 ? -ERRNO.EAGAIN : real.read(fd, into);
    using _slow = replaceSys({ ...real, read });
    assert.deepEqual(yield* s.use(yield* openDevice("/dev/zero")).read(2), bytes(0, 0));
  });

  test("says what is wrong", function* (s) {
    yield* failure("not-found", openDevice("/dev/nothing-of-the-kind"));
    const zero = s.use(yield* openDevice("/dev/zero", { access: "read" }));
    assert.match((yield* failure("permission", zero.write([1]))).message, /`access`/);
    assert.throws(() => zero.read(0), { name: "UsageError" });
    assert.throws(() => openDevice("/dev/zero", { access: "r" as never }), { name: "UsageError" });
  });
});

it("ioctlRequest makes the kernel's numbers, and refuses parts that do not fit", () => {
  assert.equal(ioctlRequest("read", "T", 0x2a, TERMIOS2.sizeof), REQUEST.TCGETS2);
  for (
    const parts of [["in", 1, 1], ["read", "TT", 1], ["read", 1, 256], ["read", 1, 1, 1 << 14]]
  ) {
    assert.throws(() => ioctlRequest(...parts as Parameters<typeof ioctlRequest>), /An ioctl's/);
  }
});
