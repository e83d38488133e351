import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { describe } from "node:test";
import { timeout } from "@pendant/futures";
import { type CanFrame, type IsoTpOptions, openCan, openIsoTp } from "@pendant/hal";
import { all, fromPromise, type Scope, sleep, withTimeout } from "@pendant/task";
import { bytes, failure, inRealTime as test, pattern } from "../conformance/support.ts";
import { listening, queuedIn, shell, startIn, vcanIn } from "./can-interfaces.ts";

const TESTER = { sendId: 0x7e0, receiveId: 0x7e8 };
const ECU = { sendId: 0x7e8, receiveId: 0x7e0 };
const spaced = (data: Uint8Array) => Buffer.from(data).toString("hex").replace(/../g, "$& ").trim();
const textOf = ({ data }: CanFrame) => spaced(data);

/** A connection, and a raw socket with which the test plays its peer. */
function* scripted(s: Scope, options?: Partial<IsoTpOptions>) {
  const wire = vcanIn(s);
  const tester = s.use(yield* openIsoTp(wire.near, { ...TESTER, ...options }));
  const raw = s.use(yield* openCan(wire.near));
  return { wire, tester, raw, answer: (...data: number[]) => raw.send({ id: ECU.sendId, data }) };
}

describe("an ISO-TP socket", () => {
  test("exchanges long messages with can-utils, through a queue", function* (s) {
    const { near, far } = queuedIn(s, 5000);
    const message = pattern(4095);
    const tester = s.use(yield* openIsoTp(near, { ...TESTER, blockSize: 8 }));
    const heard = startIn(s, `exec isotprecv -s 7e8 -d 7e0 -b 4 ${far}`);
    yield* listening(far, "sff");
    yield* tester.send(message);
    assert.equal((yield* fromPromise(heard)).trim().toLowerCase(), spaced(message));
    void startIn(s, `echo ${spaced(message)} | isotpsend -s 7e8 -d 7e0 ${far}`);
    let got;
    while (!(got = yield* timeout(tester.receive(), 5)).ok);
    assert.deepEqual([got.value, tester.countLost()], [message, 0]);
  });

  test("keeps messages whole and in order, also after a cancel in the middle", function* (s) {
    const { near } = vcanIn(s);
    const options = { extended: true, fd: true, bitRateSwitch: true, separationTime: 20 };
    const tester = s.use(yield* openIsoTp(near, { ...TESTER, ...options }));
    const ecu = s.use(yield* openIsoTp(near, { ...ECU, ...options }));
    const [first, unsent] = [pattern(1000), bytes(9)].map((data) => timeout(tester.send(data), 0));
    assert.deepEqual([(yield* first).ok, (yield* unsent).ok], [false, false]);
    yield* all([tester.send([1]), tester.send(pattern(100)), tester.send([2])]);
    const heard: Uint8Array[] = [];
    yield* withTimeout(async () => {
      for await (const message of ecu) if (heard.push(message) === 4) break;
    }, 30_000);
    assert.deepEqual(heard, [pattern(1000), bytes(1), pattern(100), bytes(2)]);
  });

  test("puts its padding, address and flow control on the wire", function* (s) {
    const address = { send: 0x11, receive: 0x22 };
    const { wire, tester, raw, answer } = yield* scripted(s, {
      address,
      blockSize: 3,
      separationTime: 0.3,
    });
    yield* tester.send([0x3e]);
    assert.equal(textOf(yield* raw.receive()), "11 01 3e cc cc cc cc cc");
    yield* answer(0x22, 0x10, 7, 1, 2, 3, 4, 5);
    assert.equal(textOf(yield* raw.receive()), "11 30 03 f3 cc cc cc cc");
    yield* answer(0x22, 0x21, 6, 7);
    assert.deepEqual(yield* tester.receive(), bytes(1, 2, 3, 4, 5, 6, 7));
    const bare = s.use(yield* openIsoTp(wire.near, { sendId: 1, receiveId: 2, padding: false }));
    yield* bare.send([0x3e]);
    assert.equal(textOf(yield* raw.receive()), "01 3e");
  });

  test("gives each failure to the direction that it belongs to, and goes on", function* (s) {
    const { tester, answer } = yield* scripted(s);
    const receiver = s.spawn(failure("io", tester.receive()));
    assert.equal((yield* failure("timeout", tester.send(pattern(20)))).code, "ECOMM");
    const sender = s.spawn(failure("io", tester.send(pattern(20))));
    yield* sleep(1);
    yield* answer(0x32, 0, 0);
    assert.equal((yield* sender).code, "EMSGSIZE");
    yield* answer(0x10, 20, 1, 2, 3, 4, 5, 6);
    yield* answer(0x25, 1, 2, 3, 4, 5, 6, 7);
    yield* tester.send([1]);
    assert.equal((yield* receiver).code, "EILSEQ");
    yield* failure("unsupported", tester.send(pattern(9000)));
    yield* answer(1, 42);
    assert.deepEqual(yield* tester.receive(), bytes(42));
  });

  test("prints the failure of a cancelled send, and does not blame the next", function* (s) {
    const { tester } = yield* scripted(s);
    const printed: unknown[] = [];
    const { error } = console;
    console.error = (...parts) => printed.push(parts.at(-1).code);
    s.defer(() => void (console.error = error));
    assert.equal((yield* timeout(tester.send(pattern(20)), 0)).ok, false);
    yield* tester.send([1]);
    assert.deepEqual(printed, ["ECOMM"]);
  });

  test("fails when its interface is classic, down or removed", function* (s) {
    const { near, unplug } = queuedIn(s, 100);
    yield* failure("unsupported", openIsoTp(near, { ...TESTER, fd: true }));
    const [first, second] = [
      s.use(yield* openIsoTp(near, TESTER)),
      s.use(yield* openIsoTp(near, ECU)),
    ];
    shell(`ip link set ${near} down`);
    yield* failure("disconnected", openIsoTp(near, TESTER));
    unplug();
    yield* failure("disconnected", first.receive());
    yield* failure("disconnected", second.send([1]));
    yield* failure("disconnected", second.receive());
  });
});
