import assert from "node:assert/strict";
import { test } from "node:test";
import { Latch, Mutex, Semaphore, SharedMutex, Synchronized } from "@pendant/sync";
import { BOOM, poll, refuses, Waiter, waiters, woken } from "./support.ts";

const EXCLUSIVE_LOCKS = {
  Mutex: [() => new Mutex(), "lock", "tryLock", "unlock"],
  SharedMutex: [() => new SharedMutex(), "lock", "tryLock", "unlock"],
  Semaphore: [() => new Semaphore(1), "acquire", "tryAcquire", "release"],
  Synchronized: [() => new Synchronized(0), "write", "tryWrite", "unlock"],
};

for (const [name, [make, take, tryTake, release]] of Object.entries(EXCLUSIVE_LOCKS)) {
  test(`a ${name} is handed to its oldest waiter, ahead of any newcomer`, () => {
    const lock = make();
    const held = poll(lock[take]());
    const [a, b] = waiters(lock[take](), lock[take]());
    held[release]();
    assert.deepEqual([woken(a, b), lock[tryTake]()], ["x-", undefined]);
    a.result()[Symbol.dispose]();
    b.result()[release]();
    assert.ok(lock[tryTake]().isHeld);
  });

  test(`a ${name} that was handed to a dropped waiter goes to the next`, () => {
    const lock = make();
    const held = lock[tryTake]();
    const [a, b, c] = waiters(lock[take](), lock[take](), lock[take]());
    b.drop();
    held[release]();
    a.drop();
    assert.ok(c.isWoken);
    c.drop();
    lock[take]().drop();
    assert.ok(lock[tryTake]());
  });

  test(`releasing a ${name} twice throws, and leaves the next holder alone`, () => {
    const lock = make();
    const first = lock[tryTake]();
    first[release]();
    lock[tryTake]();
    refuses(() => first[release](), /released already.*take the lock again/);
    first[Symbol.dispose]();
    assert.deepEqual([first.isHeld, lock[tryTake]()], [false, undefined]);
  });
}

test("a mutex counts as locked while it is on its way to a waiter", () => {
  const mutex = new Mutex();
  const [held, next] = [mutex.tryLock(), new Waiter(mutex.lock())];
  assert.deepEqual(next.cx.waitReasons, ["a mutex"]);
  held.unlock();
  assert.equal(mutex.isLocked, true);
  next.drop();
  assert.equal(mutex.isLocked, false);
});

test("a large request holds up smaller ones, until it is served or dropped", () => {
  const semaphore = new Semaphore(4);
  const held = semaphore.tryAcquire(2);
  const [large, small, last] = waiters(...[4, 1, 3].map((count) => semaphore.acquire(count)));
  assert.deepEqual([semaphore.tryAcquire(), semaphore.available], [undefined, 2]);
  large.drop();
  assert.equal(woken(small, last), "x-");
  held.release();
  for (const waiter of [small, last]) waiter.result().release();
  assert.equal(semaphore.available, semaphore.capacity);
});

test("a request that a semaphore could never grant is refused at once", () => {
  const semaphore = new Semaphore(4);
  for (const count of [5, 0, -1, 0.5, NaN]) {
    refuses(() => semaphore.acquire(count), /whole number from 1 to 4/);
    refuses(() => semaphore.tryAcquire(count), /whole number from 1 to 4/);
    refuses(() => semaphore.withPermit(() => {}, count), /whole number from 1 to 4/);
  }
  refuses(() => new Semaphore(0), /at least 1/);
});

test("readers share, until a writer waits", () => {
  const mutex = new SharedMutex();
  const readers = [poll(mutex.lockShared()), mutex.tryLockShared()];
  const [writer, reader] = waiters(mutex.lock(), mutex.lockShared());
  assert.deepEqual([mutex.tryLockShared(), mutex.tryLockUpgradable()], [undefined, undefined]);
  readers[0].unlock();
  assert.equal(woken(writer, reader), "--");
  readers[1].unlock();
  assert.equal(woken(writer, reader), "x-");
});

test("a release admits the readers up to the next writer together", () => {
  const mutex = new SharedMutex();
  const held = mutex.tryLock();
  const queue = waiters(mutex.lockShared(), mutex.lockShared(), mutex.lock(), mutex.lockShared());
  held.unlock();
  assert.equal(woken(...queue), "xx--");
  queue[2].drop();
  assert.ok(queue[3].isWoken);
});

test("readers pass waiting upgraders, who still go before a later writer", () => {
  const mutex = new SharedMutex();
  const held = mutex.tryLock();
  const take = { U: "lockUpgradable", S: "lockShared", W: "lock" };
  const queue = waiters(...[..."UUSUSWS"].map((kind) => mutex[take[kind]]()));
  const release = (index) => queue[index].result().unlock();
  held.unlock();
  assert.equal(woken(...queue), "x-x-x--");
  [2, 4, 0].forEach(release);
  assert.equal(woken(...queue), "xxx-x--");
  [1, 3].forEach(release);
  assert.equal(woken(...queue), "xxxxxx-");
});

test("an upgrade goes ahead of a waiting writer, and waits for the present readers", () => {
  const mutex = new SharedMutex();
  const [upgradable, reader] = [mutex.tryLockUpgradable(), mutex.tryLockShared()];
  assert.equal(upgradable.tryUpgrade(), undefined);
  const [writer, upgrade] = waiters(mutex.lock(), upgradable.upgrade());
  reader.unlock();
  upgrade.result().unlock();
  upgradable.tryUpgrade().unlock();
  assert.equal(woken(writer), "-");
  upgradable.unlock();
  assert.equal(woken(writer), "x");
});

test("a waiting upgrade shuts out new readers, and lets them in when dropped", () => {
  const mutex = new SharedMutex();
  const upgradable = mutex.tryLockUpgradable();
  mutex.tryLockShared();
  const [upgrade, reader] = waiters(upgradable.upgrade(), mutex.lockShared());
  upgrade.drop();
  assert.deepEqual([reader.isWoken, upgradable.isHeld], [true, true]);
});

test("a released guard cannot upgrade, even through a future made earlier", () => {
  const mutex = new SharedMutex();
  const [upgradable, reader] = [mutex.tryLockUpgradable(), mutex.tryLockShared()];
  const [waiting, unpolled] = [new Waiter(upgradable.upgrade()), upgradable.upgrade()];
  upgradable.unlock();
  reader.unlock();
  refuses(() => waiting.result(), /released already/);
  refuses(() => poll(unpolled), /released already/);
  refuses(() => upgradable.tryUpgrade(), /released already/);
  assert.ok(mutex.tryLock());
});

test("a latch releases its waiters, and stays open until it is reset", () => {
  const latch = new Latch();
  const [a, dropped, b] = waiters(latch.wait(), latch.wait(), latch.wait());
  dropped.drop();
  latch.open();
  latch.open();
  assert.deepEqual([latch.isOpen, poll(latch.wait()), dropped.cx.wakes], [true, undefined, 0]);
  latch.reset();
  latch.reset();
  assert.deepEqual([a.result(), b.result()], [undefined, undefined]);
  assert.equal(woken(new Waiter(latch.wait())), "-");
  assert.equal(poll(new Latch({ open: true }).wait()), undefined);
});

test("a synchronized value is reached only through a guard that is held", () => {
  const count = new Synchronized(1);
  const writer = poll(count.write());
  writer.value++;
  assert.equal(count.tryRead(), undefined);
  writer.unlock();
  refuses(() => writer.value, /released already/);
  refuses(() => writer.value = 3, /released already/);
  const readers = [poll(count.read()), count.tryRead()];
  refuses(() => readers[0].value = 3, /only reads.*write\(\)/);
  assert.deepEqual([readers.map(({ value }) => value), count.tryWrite()], [[2, 2], undefined]);
});

test("a copy is detached from the value, and frees the lock even if it fails", () => {
  const settings = new Synchronized({ rates: [9600] });
  poll(settings.copy()).rates.push(0);
  assert.throws(() => poll(settings.copy(() => assert.fail(BOOM))), BOOM);
  assert.deepEqual(settings.tryWrite().value, { rates: [9600] });
});

test("opposite swaps do not deadlock, and a swap with itself does nothing", () => {
  const [a, b] = [new Synchronized("a"), new Synchronized("b")];
  const held = [a.tryWrite(), b.tryWrite()];
  assert.equal(poll(a.swap(a)), undefined);
  const [forth, back] = waiters(a.swap(b), b.swap(a));
  for (const guard of held) guard.unlock();
  assert.deepEqual([forth.result(), back.result(), poll(b.swap(a))], [
    undefined,
    undefined,
    undefined,
  ]);
  assert.deepEqual([a.tryWrite().value, b.tryWrite().value], ["b", "a"]);
});

test("a dropped swap changes nothing, and frees the lock that it had taken", () => {
  const [a, b] = [new Synchronized("a"), new Synchronized("b")];
  b.tryRead();
  new Waiter(a.swap(b)).drop();
  assert.deepEqual([a.tryWrite().value, b.tryRead().value], ["a", "b"]);
});
