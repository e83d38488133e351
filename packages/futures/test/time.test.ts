import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Clock,
  interval,
  never,
  now,
  PENDING,
  ready,
  runInBackground,
  SimulatedClock,
  sleep,
  sleepUntil,
  systemClock,
  timeout,
  TimeoutError,
  timeoutOr,
  Timer,
  ValueProvider,
} from "@pendant/futures";
import fc from "fast-check";
import { CountingContext, park, Probe, refuses } from "./support.ts";

const BOOM = new Error("boom");

function setUp() {
  const cx = new CountingContext();
  return [cx, cx.clock];
}

test("simulated time starts at 0, and moves only forward and when told", () => {
  const clock = new SimulatedClock();
  assert.deepEqual([clock.now(), clock.nextDeadline, clock.advanceToNext()], [0, undefined, false]);
  clock.advance(5);
  clock.advanceTo(8);
  assert.equal(clock.now(), 8);
  for (const step of [-1, NaN, Infinity]) refuses(() => clock.advance(step), /finite time/);
});

test("a sleep counts from its first poll, and fires after exactly its delay", () => {
  const [cx, clock] = setUp();
  const future = sleep(10);
  clock.advance(100);
  park(future, cx);
  clock.advance(9.5);
  assert.equal(cx.wakes, 0);
  clock.advance(0.5);
  assert.deepEqual([cx.wakes, future.pend(cx), clock.timerCount], [1, undefined, 0]);
});

test("advancing by a fractional delay fires a sleep of that delay, at any time", () => {
  const [cx, clock] = setUp();
  for (const ms of [0.1, 0.2, 0.7, 1 / 3, 1e9 + 0.1, 0.3]) {
    const future = park(sleep(ms), cx);
    clock.advance(ms);
    assert.equal(future.pend(cx), undefined);
  }
});

test("sleepUntil gives its deadline, though the clock has jumped past it", () => {
  const [cx, clock] = setUp();
  const future = park(sleepUntil(10), cx);
  clock.advance(25);
  assert.deepEqual([future.pend(cx), clock.now()], [10, 25]);
});

test("a time that has come already needs no wait", () => {
  const [cx, clock] = setUp();
  clock.advance(5);
  const futures = [sleep(0), sleep(-1), sleepUntil(5), sleepUntil(0)];
  assert.deepEqual(futures.map((future) => future.pend(cx)), [undefined, undefined, 5, 0]);
});

test("an infinite sleep holds no timer, and a dropped one gives its timer back", () => {
  const [cx, clock] = setUp();
  park(sleep(Infinity), cx);
  const [early] = [park(sleep(1), cx), park(sleep(2 ** 40), cx)];
  early.drop();
  assert.deepEqual([clock.timerCount, clock.nextDeadline], [1, 2 ** 40]);
  assert.deepEqual([clock.advanceToNext(), clock.now(), cx.wakes], [true, 2 ** 40, 1]);
});

test("a delay that is not a number is refused at the call", () => {
  const calls = [
    sleep,
    sleepUntil,
    (ms) => timeout(never(), ms),
    (ms) => timeoutOr(never(), ms, 0),
  ];
  for (const call of calls) {
    for (const ms of [NaN, undefined, "5"]) refuses(() => call(ms), /milliseconds.*Infinity/);
  }
  for (const period of [NaN, 0, -1, "5"]) refuses(() => interval(period), /period above 0/);
});

test("a clock option overrides the task's clock", () => {
  const [[cx, taskClock], clock] = [setUp(), new SimulatedClock()];
  const options = { clock };
  const futures = [sleep(1, options), timeout(never(), 1, options), interval(1, options).tick()];
  for (const future of futures) park(future, cx);
  assert.deepEqual([taskClock.timerCount, clock.timerCount], [0, 3]);
});

test("timers fire by deadline and then by age, whichever others are cancelled", () => {
  const plan = fc.array(fc.record({ at: fc.integer({ min: 1, max: 9 }), cancel: fc.boolean() }), {
    maxLength: 60,
    size: "max",
  });
  const property = fc.property(plan, (entries) => {
    const [clock, fired] = [new SimulatedClock(), []];
    const timers = entries.map((entry) => {
      const [cx, timer] = [new CountingContext(), Timer.at(clock, entry.at)];
      cx.wake = () => fired.push(entries.indexOf(entry));
      timer.expired(cx);
      return timer;
    });
    timers.forEach((timer, index) => entries[index].cancel && timer.cancel());
    clock.advance(10);
    const expected = entries.filter(({ cancel }) => !cancel).sort((a, b) => a.at - b.at);
    assert.deepEqual(fired, expected.map((entry) => entries.indexOf(entry)));
  });
  fc.assert(property, { seed: 1 });
});

test("the next deadline is right as timers start, fire and are cancelled in any order", () => {
  const step = fc.tuple(fc.constantFrom("start", "start", "cancel", "advance"), fc.nat(30));
  const property = fc.property(fc.array(step, { maxLength: 200, size: "max" }), (steps) => {
    const clock = new SimulatedClock();
    let live = [];
    for (const [kind, n] of steps) {
      if (kind === "start") live.push(Timer.after(clock, [20, 20, 100, 1 + n][n % 4]));
      else if (kind === "cancel") live.splice(n % live.length, 1)[0]?.cancel();
      else clock.advance(n % 8);
      live = live.filter(({ deadline }) => deadline > clock.now());
      assert.equal(clock.timerCount, live.length);
      assert.equal(clock.nextDeadline ?? Infinity, Math.min(...live.map((t) => t.deadline)));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("cancelling one of 100,000 timers looks at only a few dozen others", () => {
  const clock = new SimulatedClock();
  const timers = Array.from({ length: 100_000 }, (_, i) => Timer.at(clock, 1 + i * 7919 % 100_003));
  const seen = new Set();
  const counted = {
    get() {
      seen.add(this);
      return this.realDeadline;
    },
  };
  for (const timer of timers) {
    timer.realDeadline = timer.deadline;
    Object.defineProperty(timer, "deadline", counted);
  }
  let most = 0;
  for (let index = 0; index < timers.length; index += 997) {
    seen.clear();
    timers[index].cancel();
    most = Math.max(most, seen.size);
  }
  assert.ok(most > 1 && most <= 3 * Math.log2(timers.length), `${most} timers`);
});

test("a clock of one's own is told when to ring", () => {
  class Ticker extends Clock {
    time = 0;
    alarms = [];
    now = () => this.time;
    timerAdded(deadline) {
      this.alarms.push(deadline);
    }
  }
  const clock = new Ticker();
  const cx = new CountingContext("test", clock);
  park(sleep(3), cx);
  clock.time = 3;
  clock.fireDue();
  assert.deepEqual([clock.alarms, cx.wakes], [[3], 1]);
});

test("a timeout drops its child and gives an error value", () => {
  const [[cx, clock], child] = [setUp(), new Probe()];
  const future = park(timeout(child, 10), cx);
  clock.advance(10);
  const { ok, error } = future.pend(cx);
  assert.ok(error instanceof TimeoutError);
  assert.deepEqual([ok, error.ms, child.drops, cx.hasWakers], [false, 10, 1, false]);
});

test("a value that is ready wins over timeouts that have passed, however they nest", () => {
  const [[cx, clock], child] = [setUp(), new Probe()];
  const future = park(timeout(timeout(child, 10), 5), cx);
  clock.advance(20);
  child.finish(1);
  assert.deepEqual(future.pend(cx), { ok: true, value: { ok: true, value: 1 } });
});

test("a timeout keeps no timer once its child has finished, failed or been dropped", () => {
  const [cx, clock] = setUp();
  const children = [new Probe(), new Probe(), new Probe()];
  const [finishing, failing, dropped] = children.map((child) => park(timeout(child, 10), cx));
  children[0].finish(1);
  children[1].fail(BOOM);
  finishing.pend(cx);
  assert.throws(() => failing.pend(cx), BOOM);
  dropped.drop();
  assert.deepEqual([clock.timerCount, cx.hasWakers, children[2].drops], [0, false, 1]);
});

test("a timeout of zero polls its child once", () => {
  const [cx] = setUp();
  assert.equal(timeout(ready(1), 0).pend(cx).ok, true);
  assert.equal(timeout(never(), 0).pend(cx).ok, false);
});

test("timeoutOr gives a fallback, and calls a function for it only on a timeout", () => {
  const [cx] = setUp();
  assert.equal(timeoutOr(ready(1), 0, assert.fail).pend(cx), 1);
  assert.equal(timeoutOr(never(), 0, "late").pend(cx), "late");
  assert.equal(timeoutOr(never(), 0, () => "made").pend(cx), "made");
});

test("an interval does not drift, and counts the ticks that were missed", () => {
  const [[cx, clock], ticks] = [setUp(), interval(10)];
  const first = park(ticks.tick(), cx);
  clock.advance(13);
  assert.deepEqual(first.pend(cx), { time: 10, missed: 0 });
  assert.equal(clock.timerCount, 0);
  clock.advanceTo(45);
  assert.deepEqual(ticks.tick().pend(cx), { time: 40, missed: 2 });
  park(ticks.tick(), cx);
  assert.equal(clock.nextDeadline, 50);
});

test("a fractional period neither drifts nor invents missed ticks", () => {
  const [[cx, clock], ticks] = [setUp(), interval(0.1)];
  for (let count = 1; count <= 1000; count++) {
    const tick = park(ticks.tick(), cx);
    clock.advanceToNext();
    assert.deepEqual(tick.pend(cx), { time: count * 0.1, missed: 0 });
  }
});

test("a dropped wait consumes no tick, and each tick goes to one waiter", () => {
  const [[cx, clock], ticks] = [setUp(), interval(10)];
  const [dropped, a, b] = [0, 1, 2].map(() => park(ticks.tick(), cx));
  clock.advance(10);
  dropped.drop();
  assert.deepEqual([a.pend(cx), b.pend(cx)], [{ time: 10, missed: 0 }, PENDING]);
  clock.advance(10);
  assert.deepEqual(b.pend(cx), { time: 20, missed: 0 });
});

test("real sleeps never end early", async () => {
  await Promise.all([12, 0.3, 7.5].map(async (ms) => {
    const start = now();
    await sleep(ms);
    assert.ok(systemClock.now() >= start + ms);
  }));
});

test("a delay too long for the host's timers does not fire at once", async () => {
  assert.equal(await timeoutOr(sleep(5), 2 ** 40, "fired"), undefined);
  assert.equal(await timeoutOr(sleep(2 ** 40), 5, "still asleep"), "still asleep");
});

test("a reply that waits in line for the background wins over its timeout", async () => {
  using replies = new ValueProvider();
  const busy = () => {
    for (const end = now() + 2; now() < end;);
  };
  for (let i = 0; i < 40; i++) runInBackground(busy);
  runInBackground(() => replies.resolve("reply"));
  assert.equal(await timeoutOr(replies.get(), 1, "timed out"), "reply");
});
