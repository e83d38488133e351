import assert from "node:assert/strict";
import { test } from "node:test";
import { map, PENDING, select, SimulatedClock, timeoutOr } from "@pendant/futures";
import { channel, CLOSED, Mutex, Semaphore, SharedMutex } from "@pendant/sync";
import fc from "fast-check";
import { CountingContext } from "./support.ts";

const CAPACITY = 2;
const PERMITS = 3;

/**
 * The real primitives beside a model of them, which is only a list of items and a list of holds.
 * Each operation says what the model does when it finishes, and when the model would let it.
 */
class World {
  clock = new SimulatedClock();
  ends = channel(CAPACITY);
  clones = { sender: this.ends.sender.clone(), receiver: this.ends.receiver.clone() };
  mutex = new Mutex();
  semaphore = new Semaphore(PERMITS);
  shared = new SharedMutex();

  items = [];
  nextItem = 0;
  closed = new Set();
  holds = [];
  tasks = [];

  held(...kinds) {
    return this.holds.filter(({ kind }) => kinds.includes(kind)).length;
  }

  get permitsHeld() {
    return this.holds.reduce((sum, { kind, weight }) => sum + (kind === "permit" ? weight : 0), 0);
  }

  get isClosed() {
    return ["sender", "receiver"].some((side) =>
      this.closed.has(this.ends[side]) && this.closed.has(this.clones[side])
    );
  }

  end(side, variant) {
    return (variant % 2 ? this.clones : this.ends)[side];
  }

  /** Describes one wait: its queue, its future, and whether the model has what it needs. */
  operation({ kind, variant }) {
    if (kind === "send" || kind === "reserve") return this.sending(kind, variant);
    if (kind === "receive" || kind === "receiveMany") return this.receiving(kind, variant);
    const weight = 1 + variant % PERMITS;
    const [queue, future, fits] = {
      mutex: () => ["mutex", this.mutex.lock(), () => !this.held("mutex")],
      permit: () => [
        "permit",
        this.semaphore.acquire(weight),
        () => this.permitsHeld + weight <= PERMITS,
      ],
      read: () => ["shared", this.shared.lockShared(), () => !this.held("write")],
      upgradable:
        () => ["shared", this.shared.lockUpgradable(), () => !this.held("write", "upgradable")],
      write: () => ["shared", this.shared.lock(), () => !this.held("write", "upgradable", "read")],
    }[kind]();
    const finish = (guard) => {
      assert.ok(fits(), `${kind} was granted beside a conflicting hold`);
      this.holds.push({ kind, weight, guard });
    };
    return { kind, queue, fits, future: map(future, finish) };
  }

  sending(kind, variant) {
    const [sender, item] = [this.end("sender", variant), this.nextItem++];
    const isRefused = () => this.isClosed || this.closed.has(sender);
    const hasRoom = () => this.items.length + this.held("reserve") < CAPACITY;
    const finish = (result) => {
      assert.equal(!result, isRefused());
      if (!result) return;
      assert.ok(hasRoom());
      if (kind === "send") this.items.push(item);
      else this.holds.push({ kind, guard: result, item, isRefused });
    };
    return { kind, fits: () => isRefused() || hasRoom(), future: map(sender[kind](item), finish) };
  }

  receiving(kind, variant) {
    const receiver = this.end("receiver", variant);
    const isOver = () => this.closed.has(receiver) || (this.isClosed && this.items.length === 0);
    const finish = (result) => {
      assert.equal(result === CLOSED, isOver());
      if (result === CLOSED) return;
      const items = [result].flat();
      assert.deepEqual(items, this.items.splice(0, items.length));
    };
    const fits = () => isOver() || this.items.length > 0;
    return { kind, fits, future: map(receiver[kind](), finish) };
  }

  start({ branches, limit }) {
    const operations = branches.map((branch) => this.operation(branch));
    const choice = select({ ...operations.map(({ future }) => future) });
    const cx = new CountingContext("task", this.clock);
    const task = { cx, operations, future: timeoutOr(choice, limit, "late") };
    this.tasks.push(task);
    this.poll(task);
  }

  poll(task) {
    task.cx.wakes = 0;
    if (task.future.pend(task.cx) !== PENDING) this.retire(task);
  }

  retire(task) {
    task.future.drop();
    assert.equal(task.cx.hasWakers, false);
    this.tasks.splice(this.tasks.indexOf(task), 1);
  }

  release(hold, commits) {
    this.holds.splice(this.holds.indexOf(hold), 1);
    if (commits && hold.kind === "reserve") {
      assert.equal(hold.guard.commit(hold.item), !hold.isRefused());
      if (!hold.isRefused()) this.items.push(hold.item);
    }
    hold.guard[Symbol.dispose]();
  }

  close(end) {
    end.close();
    this.closed.add(end);
    if (this.closed.has(this.ends.receiver) && this.closed.has(this.clones.receiver)) {
      this.items = [];
    }
  }

  /** Closes every sender, perhaps just after a last item. */
  hangUp(sendsFirst) {
    if (sendsFirst) this.start({ branches: [{ kind: "send", variant: 0 }], limit: 0 });
    for (const { sender } of [this.ends, this.clones]) this.close(sender);
  }

  apply({ action, pick, wait }) {
    const choose = (list, use) => list.length > 0 && use(list[pick % list.length]);
    if (action === "start") this.start(wait);
    else if (action === "poll") choose(this.tasks, (task) => this.poll(task));
    else if (action === "cancel") choose(this.tasks, (task) => this.retire(task));
    else if (action === "release") choose(this.holds, (hold) => this.release(hold, pick % 3 > 0));
    else if (action === "close") this.close(this.end(pick < 6 ? "sender" : "receiver", pick));
    else if (action === "hang up") this.hangUp(pick % 2 === 0);
    else if (action === "tick") this.clock.advance(1);
    else this.settle();
  }

  /** Runs every woken task. Then nobody may be asleep beside something that they could take. */
  settle() {
    for (let task; (task = this.tasks.find(({ cx }) => cx.wakes > 0));) this.poll(task);
    const blocked = new Set();
    for (const { kind, queue, fits } of this.tasks.flatMap(({ operations }) => operations)) {
      if (!blocked.has(queue)) assert.ok(!fits(), `a ${kind} sleeps although it could finish`);
      if (queue !== undefined && kind !== "upgradable") blocked.add(queue);
    }
  }

  /** With every wait dropped and every hold released, nothing may be missing. */
  finish() {
    this.settle();
    while (this.tasks.length > 0) this.retire(this.tasks[0]);
    while (this.holds.length > 0) this.release(this.holds[0], false);
    assert.ok(this.mutex.tryLock() && this.shared.tryLock() && this.semaphore.tryAcquire(PERMITS));
    assert.deepEqual([this.ends.receiver.size, this.clock.timerCount], [this.items.length, 0]);
    if (!this.isClosed) assert.equal(this.ends.sender.remaining, CAPACITY - this.items.length);
  }
}

function scripts(kinds) {
  const branch = fc.record({ kind: fc.constantFrom(...kinds), variant: fc.nat(5) });
  const weights = { start: 12, poll: 3, cancel: 2, release: 6, close: 1, tick: 2, settle: 3 };
  const actions = Object.entries(weights).flatMap(([name, count]) => Array(count).fill(name));
  actions.push("hang up");
  const step = fc.record({
    action: fc.constantFrom(...actions),
    pick: fc.nat(11),
    wait: fc.record({
      branches: fc.array(branch, { minLength: 1, maxLength: 2 }),
      limit: fc.constantFrom(0, 1, 2, Infinity, Infinity, Infinity),
    }),
  });
  return fc.array(step, { maxLength: 36, size: "max" });
}

/** Plays the script once for each step and each of the oldest tasks, cancelling that task there. */
function cancelAtEveryStep(script) {
  for (let cancelAt = 0; cancelAt <= script.length; cancelAt++) {
    for (const victim of [0, 1]) {
      const world = new World();
      script.forEach((step, index) => {
        world.apply(step);
        if (index === cancelAt) world.apply({ action: "cancel", pick: victim });
      });
      world.finish();
    }
  }
}

const CHANNEL = ["send", "send", "reserve", "receive", "receiveMany"];
const LOCKS = ["mutex", "permit", "read", "upgradable", "write"];

for (
  const [name, kinds] of Object.entries({
    "channel waits": CHANNEL,
    "lock waits": LOCKS,
    "both": [...CHANNEL, ...LOCKS],
  })
) {
  test(`random mixes of ${name}, cancelled at every step, lose and leak nothing`, () => {
    fc.assert(fc.property(scripts(kinds), cancelAtEveryStep), { seed: 1, numRuns: 200 });
  });
}
