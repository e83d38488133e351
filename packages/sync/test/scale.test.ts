import assert from "node:assert/strict";
import { test } from "node:test";
import { FutureCore, Notification } from "@pendant/futures";
import { channel, Latch, Mutex, SharedMutex } from "@pendant/sync";
import { runProgram } from "../../../test-support/runtime.ts";
import { CountingContext } from "./support.ts";

const WAITERS = 100_000;

test("long-lived channels and locks keep nothing of a million short waits", async () => {
  const { code, stdout, stderr } = await runProgram(new URL("./programs/heap.ts", import.meta.url));
  assert.equal(code, 0, stderr);
  const tooLarge = Object.entries(JSON.parse(stdout)).filter(([, bytes]) => !(bytes < 2 ** 20));
  assert.deepEqual(tooLarge, []);
});

/** Parks many waits, and gives how often any link of their queue is followed during `act`. */
function linksFollowed(wait, act) {
  const cx = new CountingContext();
  const futures = Array.from({ length: WAITERS }, wait);
  for (const future of futures) future.pend(cx);
  let reads = 0;
  const counted = {
    get() {
      reads++;
      return this.realNext;
    },
    set(next) {
      this.realNext = next;
    },
  };
  for (let core = cx.armed; core !== undefined; core = core.older) {
    assert.ok(core instanceof FutureCore);
    core.realNext = core.next;
    Object.defineProperty(core, "next", counted);
  }
  act(futures);
  return reads;
}

const QUEUES = {
  channel() {
    const { receiver } = channel(1);
    return () => receiver.receive();
  },
  mutex() {
    const mutex = new Mutex();
    mutex.tryLock();
    return () => mutex.lock();
  },
  "shared mutex": function () {
    const mutex = new SharedMutex();
    mutex.tryLockUpgradable();
    return () => mutex.lockUpgradable();
  },
  latch() {
    const latch = new Latch();
    return () => latch.wait();
  },
  notification() {
    const notification = new Notification();
    return () => notification.wait();
  },
};

for (const [name, make] of Object.entries(QUEUES)) {
  test(`cancelling one of 100,000 waiters on a ${name} does not walk the queue`, () => {
    const places = [0, WAITERS / 2, WAITERS - 1];
    const reads = linksFollowed(make(), (futures) => places.forEach((at) => futures[at].drop()));
    assert.ok(reads > 0 && reads <= 2 * places.length, `${reads} links`);
  });
}
