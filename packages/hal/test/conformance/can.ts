// What every CAN bus must do, real or simulated.
import assert from "node:assert/strict";
import { EMPTY, type Future, select, timeout } from "@pendant/futures";
import type { CanBus, CanFrame, CanFrameInit, CanOptions } from "@pendant/hal";
import { all, merge, retry, type Scope, scope, sleep, type Task, withTimeout } from "@pendant/task";
import { bytes, failure, pattern, type TaskTest } from "./support.ts";

/** A fast bus carries FD. A slow one is classic, and takes 10 ms or more over a frame. */
export type Speed = "fast" | "slow";

export interface CanRig {
  open(options?: CanOptions): Future<CanBus>;
  /** Opens it at the far end of the wire. */
  openPeer(options?: CanOptions): Future<CanBus>;
  report(kind: "passive" | "no-acknowledge"): void;
  /** Takes the controller off a slow bus, or puts it back, and reports that. */
  setBusOff(isOff: boolean): Task<void> | void;
  unplug(): void;
  plugIn(): void;
}

const PLAIN = { extended: false, remote: false, requestedLength: 0, fd: false };
const contentOf = ({ timestamp: _, ...frame }: CanFrame) => frame;
const expected = (frame: CanFrameInit) => ({
  ...{ ...PLAIN, bitRateSwitch: false, lost: 0, echo: false, ...frame },
  data: Uint8Array.from(frame.data ?? []),
});
const END = 0x7ff;

/** The ids up to that of `END`. */
function* idsFrom(can: CanBus): Task<number[]> {
  const ids = [];
  for (let id; (id = (yield* can.receive()).id) !== END;) ids.push(id);
  return ids;
}

export function canConformance(test: TaskTest, rigIn: (s: Scope, speed: Speed) => CanRig): void {
  function* pair(s: Scope, speed: Speed = "fast", options?: CanOptions) {
    const rig = rigIn(s, speed);
    return { rig, can: s.use(yield* rig.open(options)), peer: s.use(yield* rig.openPeer()) };
  }

  test("carries every kind of frame, and passes on one that it received", function* (s) {
    const { can, peer } = yield* pair(s);
    const frames: CanFrameInit[] = [
      { id: 0 },
      { id: 0x7ff, data: pattern(8) },
      { id: 0x7ff, extended: true, data: [255] },
      { id: 0x1fffffff, extended: true, data: pattern(3) },
      { id: 0x123, remote: true, requestedLength: 8 },
      { id: 0x12345, extended: true, remote: true },
      { id: 1, fd: true, data: pattern(5) },
      { id: 2, fd: true, bitRateSwitch: true, extended: true, data: pattern(64) },
    ];
    let last = -1;
    for (const frame of frames) {
      yield* can.send(frame);
      const heard = yield* peer.receive();
      assert.deepEqual(contentOf(heard), expected(frame));
      assert.ok(heard.timestamp > last);
      last = heard.timestamp;
      yield* peer.send(heard);
      assert.deepEqual(contentOf(yield* can.receive()), expected(frame));
    }
  });

  test("refuses a bad frame at the call, and copies a good one there", function* (s) {
    const { can, peer } = yield* pair(s);
    const bad = [
      [{ id: 0x800 }, /Add extended: true/],
      [{ id: 2 ** 29, extended: true }, /CAN id/],
      [{ id: -1 }, /CAN id/],
      [{ id: "1" }, /CAN id/],
      [{ id: 1, data: pattern(9) }, /9 bytes/],
      [{ id: 1, data: pattern(12) }, /fd: true/],
      [{ id: 1, fd: true, data: pattern(13) }, /13 bytes/],
      [{ id: 1, data: [256] }, /byte/],
      [{ id: 1, data: "text" }, /Uint8Array/],
      [{ id: 1, remote: true, data: [1] }, /no data/],
      [{ id: 1, remote: true, fd: true }, /never FD/],
      [{ id: 1, remote: true, requestedLength: 9 }, /requestedLength/],
      [{ id: 1, requestedLength: 1 }, /Add remote/],
      [{ id: 1, bitRateSwitch: true }, /Add fd/],
      [{ id: 1, ext: true }, /no option "ext"/],
      [undefined, /object/],
    ] as [CanFrameInit, RegExp][];
    for (const [frame, message] of bad) {
      assert.throws(() => can.send(frame), { name: "UsageError", message });
    }
    const data = bytes(1);
    const send = can.send({ id: 5, data });
    data[0] = 2;
    yield* send;
    assert.deepEqual(contentOf(yield* peer.receive()), expected({ id: 5, data: [1] }));
  });

  test("passes only what its filters allow, and each frame once", function* (s) {
    const filters = [{ id: 0x100, mask: 0x700 }, { id: 0x101 }, { id: 0x200, extended: true }];
    const { rig, can, peer } = yield* pair(s, "fast", { filters: [...filters, { id: END }] });
    const deaf = s.use(yield* rig.open({ filters: [] }));
    for (const id of [0x101, 0x1ff, 0x200, 0x2ff]) yield* peer.send({ id });
    for (const id of [0x101, 0x200, 0x1200]) yield* peer.send({ id, extended: true });
    yield* peer.send({ id: 0x102, remote: true });
    yield* peer.send({ id: END });
    assert.deepEqual(yield* idsFrom(can), [0x101, 0x1ff, 0x200, 0x102]);
    assert.equal(deaf.tryReceive(), EMPTY);
  });

  test("gives its own frames only on request, and marks them", function* (s) {
    const { rig, can } = yield* pair(s, "fast", { echo: true });
    const other = s.use(yield* rig.open());
    yield* other.send({ id: 1 });
    assert.deepEqual(contentOf(yield* can.receive()), expected({ id: 1 }));
    yield* can.send({ id: 2 });
    assert.equal((yield* can.receive()).echo, true);
    assert.deepEqual(contentOf(yield* other.receive()), expected({ id: 2 }));
  });

  test("gives frames in batches, and to waiting tasks in turn", function* (s) {
    const { can, peer } = yield* pair(s);
    const waiters = [0, 1, 2].map(() => s.spawn(can.receive()));
    yield* sleep(1);
    waiters[0].cancel();
    for (let id = 0; id < 7; id++) yield* peer.send({ id });
    assert.deepEqual([(yield* waiters[1]).id, (yield* waiters[2]).id], [0, 1]);
    yield* sleep(20);
    assert.deepEqual((yield* can.receiveMany(3)).map(({ id }) => id), [2, 3, 4]);
    assert.deepEqual((yield* can.receiveMany()).map(({ id }) => id), [5, 6]);
    assert.throws(() => can.receiveMany(0), { name: "UsageError" });
  });

  test("loses no frame to a timeout, a select or a merge that ends", function* (s) {
    const { can, peer } = yield* pair(s);
    assert.equal((yield* timeout(can.receive(), 1)).ok, false);
    yield* select({ frames: can.receiveMany(), error: can.errors().receive(), end: sleep(1) });
    yield* scope(function* (s) {
      const both = s.use(merge(s, [can.frames(), can.errors()]));
      assert.equal((yield* timeout(both.receive(), 1)).ok, false);
    });
    yield* peer.send({ id: 1 });
    assert.equal((yield* can.receive()).id, 1);
  });

  test("works by await and for await, under a task's timeout", function* (s) {
    const { can, peer } = yield* pair(s);
    const ids: number[] = [];
    yield* s.spawn(async () => {
      const listen = async () => {
        for await (const { id } of can) if (ids.push(id) === 2) break;
      };
      await assert.rejects(async () => await withTimeout(listen, 5), { name: "TimeoutError" });
      for (const id of [1, 2, 3]) await peer.send({ id });
      await listen();
      ids.push((await can.receive()).id);
    });
    assert.deepEqual(ids, [1, 2, 3]);
  });

  test("tells a for await of a frame or a loss that comes while its body waits", function* (s) {
    const { rig, can, peer } = yield* pair(s);
    const ids: number[] = [];
    const error = yield* s.spawn(async () => {
      await peer.send({ id: 1 });
      const loop = async () => {
        for await (const { id } of can) {
          ids.push(id);
          if (id < 6) await peer.send({ id: id + 1 });
          else rig.unplug();
          // With a sleep the reactor sees the event while nobody waits, and with none it does not.
          if (id % 2 === 0) await sleep(20);
        }
      };
      return await loop().catch((error) => error);
    });
    assert.deepEqual([ids, error.kind], [[1, 2, 3, 4, 5, 6], "disconnected"]);
  });

  test("waits when the queue is full, and keeps sends in order", function* (s) {
    const { rig, can, peer } = yield* pair(s, "slow");
    // Between them, these two overfill the interface's queue and not just their own buffers.
    const other = s.use(yield* rig.open());
    const ids = Array.from({ length: 25 }, (_, id) => id);
    yield* all(ids.flatMap((id) => [can.send({ id }), other.send({ id: 0x100 + id })]));
    yield* can.send({ id: END });
    const heard = yield* idsFrom(peer);
    assert.deepEqual(heard.filter((id) => id < 0x100), ids);
    assert.deepEqual(heard.filter((id) => id >= 0x100).map((id) => id - 0x100), ids);
  });

  test("has sent nothing if a send is cancelled or refused", function* (s) {
    const { can, peer } = yield* pair(s, "slow");
    const sent: number[] = [];
    let [id, cancels] = [0, 0];
    for (const ms of [0, 1, 0, 3, 0, 50, 0]) {
      while (can.trySend({ id: ++id })) sent.push(id);
      if ((yield* timeout(can.send({ id: ++id }), ms)).ok) sent.push(id);
      else cancels++;
    }
    assert.ok(cancels > 0);
    yield* can.send({ id: END });
    assert.deepEqual(yield* idsFrom(peer), sent);
  });

  test("refuses FD on a classic bus, and goes on", function* (s) {
    const { can, peer } = yield* pair(s, "slow");
    const error = yield* failure("unsupported", can.send({ id: 1, fd: true }));
    assert.match(error.message, /ip link set .* fd on/);
    yield* can.send({ id: 2 });
    assert.equal((yield* peer.receive()).id, 2);
  });

  test("counts exactly the frames that were not read in time", function* (s) {
    const { can, peer } = yield* pair(s);
    let sent = 0;
    for (; can.countLost() < 10; sent++) yield* peer.send({ id: sent, extended: true });
    yield* sleep(20);
    const lost = can.countLost();
    for (let id = 0; id < sent - lost; id++) assert.equal((yield* can.receive()).id, id);
    for (const id of [1, 2]) yield* peer.send({ id });
    assert.deepEqual([(yield* can.receive()).lost, (yield* can.receive()).lost], [lost, 0]);
  });

  test("gives bus errors as values, apart from the frames", function* (s) {
    const { rig, can } = yield* pair(s, "fast", { filters: [{ id: 1 }] });
    rig.report("no-acknowledge");
    rig.report("passive");
    assert.equal((yield* can.errors().receive()).kind, "no-acknowledge");
    assert.equal((yield* can.errors().receive()).kind, "passive");
    assert.deepEqual([can.tryReceive(), can.errors().tryReceive()], [EMPTY, EMPTY]);
  });

  test("holds a send while it is bus-off", function* (s) {
    const { rig, can } = yield* pair(s, "slow", { echo: true });
    yield* rig.setBusOff(true) ?? [];
    assert.equal((yield* can.errors().receive()).kind, "bus-off");
    assert.equal((yield* timeout(can.send({ id: 1 }), 50)).ok, false);
    const send = s.spawn(can.send({ id: 2 }));
    yield* sleep(1);
    yield* rig.setBusOff(false) ?? [];
    yield* send;
    assert.equal((yield* can.errors().receive()).kind, "restarted");
    assert.equal((yield* can.receive()).id, 2);
  });

  test("gives what had arrived before an unplug, then fails, and retry reopens it", function* (s) {
    const { rig, can, peer } = yield* pair(s);
    const idle = s.use(yield* rig.open({ filters: [] }));
    const waiters = [idle.receive(), idle.receive(), idle.errors().receive()]
      .map((wait) => s.spawn(failure("disconnected", wait)));
    yield* peer.send({ id: 1 });
    yield* sleep(20);
    rig.unplug();
    for (const waiter of waiters) assert.match((yield* waiter).message, /`ip link set .* up`/);
    yield* failure("disconnected", can.send({ id: 2 }));
    assert.equal((yield* can.receive()).id, 1);
    yield* failure("disconnected", can.receive());
    yield* failure("not-found", rig.open());
    const options = { minDelay: 1, onRetry: () => rig.plugIn() };
    const again = s.use(yield* retry(() => rig.open({ echo: true }), options));
    yield* again.send({ id: 3 });
    assert.equal((yield* again.receive()).id, 3);
    yield* failure("disconnected", can.receive());
  });

  test("fails whatever waits when it is closed", function* (s) {
    const { rig, can } = yield* pair(s, "slow");
    yield* rig.setBusOff(true) ?? [];
    yield* can.errors().receive();
    const waits = [can.receive(), can.errors().receive(), can.send({ id: 1 }), can.send({ id: 2 })];
    const waiters = waits.map((wait) => s.spawn(failure("closed", wait)));
    yield* sleep(5);
    yield* can.close();
    for (const waiter of waiters) yield* waiter;
    for (
      const call of [() => can.tryReceive(), () => can.trySend({ id: 1 }), () => can.countLost()]
    ) {
      assert.throws(call, { kind: "closed" });
    }
  });
}
