import assert from "node:assert/strict";
import { test } from "node:test";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { select, sleep, timeout, TimeoutError } from "@pendant/futures";
import { CLOSED, EMPTY, timeoutOrClosed } from "@pendant/sync";
import { ThreadChannel, ThreadMutex, ThreadNotification } from "@pendant/sync/thread";
import { run } from "@pendant/task";
import fc from "fast-check";
import { runProgram } from "../../../test-support/runtime.ts";
import { BOOM, poll, refuses, waiters, woken } from "./support.ts";

const bytes = (...values) => new Uint8Array(values);
const sharedCells = () => new Int32Array(new SharedArrayBuffer(8));

async function inWorker(role, data) {
  const url = new URL("./programs/peer.ts", import.meta.url);
  const worker = new Worker(url, { workerData: { role, ...data } });
  const [result] = await once(worker, "message");
  await worker.terminate();
  return result;
}

/** Checks that each message is whole and each sender's are in order, and gives their names. */
function identify(messages) {
  const last = {};
  return messages.map((message) => {
    const [index, id] = [new DataView(message.buffer, message.byteOffset).getUint32(0), message[4]];
    assert.ok(
      message.length === 5 + index % 40 && message.subarray(4).every((byte) => byte === id),
    );
    assert.ok(index > (last[id] ?? -1));
    last[id] = index;
    return `${id}:${index}`;
  });
}

test("a thread mutex keeps two workers and a task apart", async () => {
  const [mutex, cells] = [new ThreadMutex(), sharedCells()];
  let [isBusy, mine] = [true, 0];
  const counting = run(function* () {
    for (; isBusy; mine++) {
      const guard = yield* mutex.lock();
      const seen = cells[0];
      if (mine % 500 === 0) yield* sleep(1);
      cells[0] = seen + 1;
      guard.unlock();
    }
  });
  const orders = { buffer: mutex.buffer, cells, times: 100_000 };
  await Promise.all([inWorker("count", orders), inWorker("count", orders)]);
  isBusy = false;
  await counting;
  assert.equal(cells[0], 200_000 + mine);
});

test("a worker that relocks at once does not starve a waiting thread", async () => {
  const [mutex, cells] = [new ThreadMutex(), sharedCells()];
  const hogging = inWorker("hog", { buffer: mutex.buffer, cells });
  for (let turn = 0; turn <= 10; turn++) {
    while (Atomics.exchange(cells, 1, 0) === 0) await sleep(1);
    const guard = await mutex.lock();
    if (turn === 10) cells[0] = 1;
    guard.unlock();
  }
  await hogging;
});

test("within a thread, the mutex goes to the oldest waiter that is not dropped", () => {
  const mutex = new ThreadMutex();
  const held = mutex.tryLock();
  const [a, b, c] = waiters(mutex.lock(), mutex.lock(), mutex.lock());
  held.unlock();
  refuses(() => held.unlock(), /released already/);
  assert.deepEqual([woken(a, b, c), mutex.tryLock()], ["x--", undefined]);
  a.drop();
  b.result().unlock();
  c.result().unlock();
});

test("blockingWithLock gives its callback's value, and releases on a throw", () => {
  const mutex = new ThreadMutex();
  assert.throws(() => mutex.blockingWithLock(() => assert.fail(BOOM)), BOOM);
  assert.equal(mutex.blockingWithLock(() => mutex.tryLock()), undefined);
  assert.deepEqual(mutex.blockingWithLock(() => [1], { timeout: 0 }), { ok: true, value: [1] });
});

test("blockingWithLock rejects a callback that would outlast it", async () => {
  const mutex = new ThreadMutex();
  const { promise, resolve } = Promise.withResolvers();
  for (
    const callback of [
      async () => await assert.fail(),
      function* () {},
      () => sleep(1),
      () => promise,
    ]
  ) {
    refuses(() => mutex.blockingWithLock(callback), /must be synchronous.*mutex\.lock\(\)/);
  }
  assert.equal(mutex.tryLock(), undefined);
  resolve();
  (await mutex.lock()).unlock();
});

test("a blocking call throws where it could only deadlock", () => {
  const mutex = new ThreadMutex();
  mutex.tryLock();
  refuses(
    () => new ThreadMutex(mutex.buffer).blockingWithLock(() => {}),
    /holds the mutex already/,
  );
  refuses(() => new ThreadNotification().blockingWait(), /no other thread has its memory/);
  refuses(() => new ThreadChannel(8).blockingReceive(), /no other thread has its memory/);
});

test("a blocking call throws inside a task, even if it would not have waited", async () => {
  const channel = new ThreadChannel(8);
  const calls = [
    () => new ThreadMutex().blockingWithLock(() => {}),
    () => new ThreadNotification().blockingWait(1),
    () => channel.blockingSend(bytes(1)),
    () => channel.blockingReceive({ timeout: 0 }),
  ];
  await run(function* () {
    yield* sleep(0);
    for (const call of calls) refuses(call, /hold up every task.*yield\*/);
  });
});

test("a blocking call that times out says so, and has had no effect", () => {
  const channel = new ThreadChannel(1);
  assert.ok(channel.blockingReceive({ timeout: 2 }).error instanceof TimeoutError);
  assert.deepEqual(channel.blockingSend(bytes(1), { timeout: 2 }), { ok: true, value: true });
  assert.equal(channel.blockingSend(bytes(2), { timeout: 2 }).ok, false);
  assert.deepEqual([channel.blockingReceive(), channel.tryReceive()], [bytes(1), EMPTY]);
  refuses(() => channel.blockingReceive({ timeout: NaN }), /milliseconds/);
});

test("memory of the wrong kind, or none, is refused", () => {
  const wrong = [
    undefined,
    new ArrayBuffer(64),
    new SharedArrayBuffer(0),
    new SharedArrayBuffer(64),
    {},
  ];
  for (const Kind of [ThreadMutex, ThreadNotification, ThreadChannel]) {
    const other = Kind === ThreadMutex ? new ThreadNotification() : new ThreadMutex();
    for (const memory of [...wrong, other.buffer]) {
      refuses(() => new Kind(memory), new RegExp(`not the memory of a ${Kind.name}.*buffer`));
    }
  }
  refuses(() => new ThreadMutex(8), /not the memory/);
});

test("a worker's notification finishes every wait, though others were dropped", async () => {
  const interrupt = new ThreadNotification();
  await timeout(interrupt.wait(), 1);
  const waits = [interrupt.wait().then(), run(interrupt.wait()), interrupt.wait()];
  await inWorker("interrupt", { buffer: interrupt.buffer, delay: 5 });
  assert.deepEqual(await Promise.all(waits), [1, 1, 1]);
});

test("a thread notification does not latch, but a count catches up on what was missed", () => {
  const interrupt = new ThreadNotification();
  interrupt.notify();
  interrupt.notify();
  const [fresh] = waiters(interrupt.wait());
  assert.deepEqual([poll(interrupt.wait(0)), interrupt.blockingWait(1)], [2, 2]);
  fresh.drop();
  refuses(() => interrupt.blockingWait({ timeout: 1 }), /`since` must be a count/);
});

test("no wake is lost in two thousand exchanges with a worker", async () => {
  const [ping, pong, times] = [new ThreadNotification(), new ThreadNotification(), 2000];
  const answering = inWorker("answer", { ping: ping.buffer, pong: pong.buffer, times });
  for (let seen = 0; seen < times; seen = await pong.wait(seen)) ping.notify();
  await answering;
  assert.equal(ping.count, times);
});

test("a thread channel agrees with a list, for any capacity and message lengths", () => {
  const steps = fc.array(
    fc.option(fc.uint8Array({ maxLength: 200, size: "medium" }), { freq: 2 }),
    {
      maxLength: 80,
      size: "max",
    },
  );
  const padded = (length) => 8 + Math.ceil(length / 8) * 8;
  const property = fc.property(fc.integer({ min: 1, max: 300 }), steps, (capacity, steps) => {
    const [channel, model] = [new ThreadChannel(capacity), []];
    for (const step of steps) {
      const message = step?.subarray(0, capacity);
      if (message === undefined) assert.deepEqual(channel.tryReceive(), model.shift() ?? EMPTY);
      else {
        const needed = [...model, message].reduce((sum, { length }) => sum + padded(length), 0);
        assert.equal(channel.trySend(message), needed <= padded(capacity));
        if (needed <= padded(capacity)) model.push(message);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a message that can never be sent is refused at the call", () => {
  const channel = new ThreadChannel(4);
  refuses(() => channel.send(new Uint8Array(5)), /5 bytes can never fit a channel of 4/);
  refuses(() => channel.trySend("text"), /Uint8Array.*Encode/);
  refuses(() => new ThreadChannel(0), /whole number from 1/);
});

test("a closed thread channel refuses senders and drains", async () => {
  const channel = new ThreadChannel(1);
  await channel.send(bytes(1));
  assert.equal(await timeoutOrClosed(channel.send(bytes(2)), 1), false);
  const refused = channel.send(bytes(3)).then();
  new ThreadChannel(channel.buffer).close();
  assert.deepEqual([await refused, channel.isClosed], [false, true]);
  assert.deepEqual(await Array.fromAsync(channel), [bytes(1)]);
});

test("each message of two workers reaches one receiver whole, under timeouts", async () => {
  const channel = new ThreadChannel(200);
  const { buffer } = channel;
  const theirs = inWorker("consume", { buffer });
  const mine = run(function* () {
    for (const messages = [];;) {
      const { key, value } = yield* select({ message: channel.receive(), idle: sleep(0.01) });
      if (value === CLOSED) return messages;
      if (key === "message") messages.push(value);
    }
  });
  await Promise.all([1, 2].map((id) => inWorker("produce", { buffer, id, times: 5000 })));
  channel.close();
  const names = [...identify(await mine), ...identify(await theirs)];
  assert.deepEqual([names.length, new Set(names).size], [10_000, 10_000]);
});

test("every send that a close raced with and that gave true is received", async () => {
  const channel = new ThreadChannel(4096);
  const producing = inWorker("produce", { buffer: channel.buffer, id: 1, times: Infinity });
  let received = 0;
  for await (const _ of channel) if (++received === 3000) channel.close();
  assert.equal(received, await producing);
});

test("a thread wait keeps the process alive while it lasts, and no longer", async () => {
  const ending = await runProgram(new URL("./programs/alive.ts", import.meta.url));
  assert.deepEqual([ending.code, ending.stdout], [0, "woken\ngave up\n"], ending.stderr);
});
