import assert from "node:assert/strict";
import { join, map, OPENED, openingStamp, ready, select } from "@pendant/futures";
import { pipe } from "@pendant/streams";
import { broadcast, channel, CLOSED, Mutex, Semaphore, watch } from "@pendant/sync";
import * as task from "@pendant/task";

const { attempt, fromPromise, never, race, scope, sleep, withTimeout } = task;
const PERMITS = 1000;

export class Fault extends Error {}

class Resource {
  [OPENED] = openingStamp();
  disposals = 0;

  [Symbol.dispose]() {
    this.disposals++;
  }
}

const flatten = (error) =>
  error instanceof AggregateError ? error.errors.flatMap(flatten) : [error];

/** Runs one random program, and keeps the accounts that `check` then balances. */
export class Interpreter {
  made = [];
  /** How often each fault has surfaced. */
  faults = new Map();
  /** The faults that a successful `any` was entitled to drop. */
  excused = new Set();
  others = [];
  permits = new Semaphore(PERMITS);
  channel = channel(2);
  stream = pipe();
  items = { channel: { given: [], taken: [] }, stream: { given: [], taken: [] } };
  nextItem = 0;

  /** `top` outlives the program. */
  constructor(top, style) {
    this.style = style;
    this.top = top;
    this.lent = Array.from({ length: 6 }, () => new Resource());
    const [used, watched, sent, joined, promised, shaped] = this.lent;
    const [current, news] = [watch(watched), broadcast(1)];
    const [handle, promise] = [top.spawn(ready(joined)), Promise.resolve(promised)];
    top.use(used);
    news.send(sent);
    this.borrow = {
      scope: () => ready(used),
      watch: () => current.until(() => true),
      broadcast: () => ready(sent),
      handle: () => handle.join(),
      promise: () => fromPromise(promise),
      opener: () => ready(this.stream.reader),
      shape: () => ready({ key: "mine", value: shaped }),
    };
  }

  /** Gives `steps(wait, argument)` as a generator function or as an async one. */
  styled({ isAsync }, steps) {
    if (!(this.style === "a mix" ? isAsync : this.style === "async functions")) {
      return (argument) => steps.call(this, (wait) => wait, argument);
    }
    return async (argument) => {
      const running = steps.call(this, function* (wait) {
        return yield wait;
      }, argument);
      let step = running.next();
      while (!step.done) {
        const [outcome] = await Promise.allSettled([step.value]);
        step = "value" in outcome ? running.next(outcome.value) : running.throw(outcome.reason);
      }
      return step.value;
    };
  }

  /** Runs `node` as part of its caller. `within` lists the faults of each `any` around it. */
  inline(wait, node, within) {
    return this[`run_${node.kind}`](wait, node, within);
  }

  /** The work for `node`. */
  work(node, within) {
    return this.styled(node, (wait) => this.inline(wait, node, within));
  }

  /** The same, but it uses up its value. */
  job(node, within = []) {
    return this.work({ ...node, kind: "steps", parts: [node, { kind: "nothing" }] }, within);
  }

  consume(value) {
    if (Array.isArray(value)) value.forEach((part) => this.consume(part));
    else if (this.made.includes(value) || value?.release) value[Symbol.dispose]();
    else if (value?.value !== undefined) this.consume(value.value);
  }

  surface(error) {
    for (const cause of flatten(error)) {
      if (cause instanceof Fault) this.faults.set(cause, this.faults.get(cause) + 1);
      else if (cause.name === "TimeoutError" && cause.cause) this.surface(cause.cause);
      else if (!/^(Timeout|Cancelled)Error$/.test(cause.name)) this.others.push(cause);
    }
  }

  fault(within) {
    const fault = new Fault();
    this.faults.set(fault, 0);
    for (const faults of within) faults.push(fault);
    return fault;
  }

  make() {
    return this.made[this.made.push(new Resource()) - 1];
  }

  /** A promise that settles on simulated time, whatever becomes of its waiter. */
  promise(ms, settle) {
    return fromPromise(() => this.top.spawn(sleep(ms)).then(settle));
  }

  *run_nothing() {}

  *run_sleep(wait, { ms }) {
    yield* wait(sleep(ms));
  }

  *run_fail(wait, { ms }, within) {
    yield* wait(sleep(ms));
    throw this.fault(within);
  }

  *run_reject(wait, { ms }, within) {
    yield* wait(this.promise(ms, () => Promise.reject(this.fault(within))));
  }

  *run_make(wait, { ms, how }) {
    const fresh = () => map(sleep(ms), () => this.make());
    if (how === "permit") return yield* wait(this.permits.acquire());
    if (how === "promise") return yield* wait(this.promise(ms, () => this.make()));
    if (how === "select") return yield* wait(select({ a: fresh(), b: fresh() }));
    return yield* wait(how === "join" ? join(fresh(), sleep(2), this.permits.acquire()) : fresh());
  }

  *run_borrow(wait, { holder }) {
    return yield* wait(this.borrow[holder]());
  }

  *run_send(wait) {
    const item = this.nextItem++;
    const { key } = yield* wait(select({ sent: this.channel.sender.send(item), late: sleep(2) }));
    if (key === "sent") this.items.channel.given.push(item);
  }

  *run_write(wait) {
    const item = this.nextItem++;
    assert.ok(this.stream.writer.tryWrite(`${item}\n`));
    this.items.stream.given.push(item);
    yield* wait(sleep(1));
  }

  *run_take(wait, { from, how, ms, isAsync }) {
    const take = () =>
      from === "channel" ? this.channel.receiver.receive() : map(
        this.stream.reader.readLine(),
        (line) => Number(line.data),
      );
    const wrapped = () =>
      withTimeout(
        this.styled({ isAsync }, function* (wait) {
          return yield* wait(take());
        }),
        100,
      );
    // Two reads of one stream may not overlap.
    const turn = from === "stream" ? (this.reading ??= new Mutex()).tryLock() : null;
    if (turn === undefined) return;
    try {
      const item = how === "select"
        ? (yield* wait(select({ item: take(), late: sleep(ms) }))).value
        : yield* wait(
          how === "race"
            ? race([wrapped, sleep(ms), from === "channel" ? wrapped : never])
            : withTimeout(wrapped, ms),
        );
      if (item !== undefined) this.items[from].taken.push(item);
    } finally {
      turn?.unlock();
    }
  }

  *run_sequence(wait, { ms, count, taken, fails, isAsync }, within) {
    yield* wait(scope(this.styled({ isAsync }, function* (wait, s) {
      const source = task.produce(
        s,
        this.styled({ isAsync }, function* (wait, emit) {
          for (let i = 0; i < count; i++) yield* wait(emit(yield* this.run_make(wait, { ms })));
          if (fails) throw this.fault(within);
        }),
      );
      const items = task.merge(s, [source]);
      for (let i = 0, item; i < taken && (item = yield* wait(items.receive())) !== CLOSED; i++) {
        this.consume(item);
      }
    })));
  }

  *run_steps(wait, { parts }, within) {
    for (const part of parts.slice(0, -1)) this.consume(yield* this.inline(wait, part, within));
    return yield* this.inline(wait, parts.at(-1), within);
  }

  *run_all(wait, { parts }, within) {
    return yield* wait(task.all(parts.map((part) => this.work(part, within))));
  }

  *run_allSettled(wait, { parts }, within) {
    const results = yield* wait(task.allSettled(parts.map((part) => this.work(part, within))));
    for (const { ok, error } of results) if (!ok) this.surface(error);
    return results;
  }

  *run_race(wait, { parts }, within) {
    return yield* wait(race(parts.map((part) => this.work(part, within))));
  }

  *run_any(wait, { parts }, within) {
    const faults = [];
    const value = yield* wait(task.any(parts.map((part) => this.work(part, [...within, faults]))));
    for (const fault of faults) this.excused.add(fault);
    return value;
  }

  *run_mapConcurrent(wait, { parts }, within) {
    return yield* wait(task.mapConcurrent(parts, 2, (part) => this.work(part, within)()));
  }

  *run_withTimeout(wait, { body, ms }, within) {
    return yield* wait(withTimeout(this.work(body, within), ms));
  }

  *run_attempt(wait, { body }, within) {
    const result = yield* wait(attempt(this.work(body, within)));
    if (!result.ok) this.surface(result.error);
    return result;
  }

  *run_shield(wait, { body }, within) {
    return yield* wait(task.shield(this.work(body, within)));
  }

  /** The body holds a lock that the cleanup of a background child needs. */
  *run_scope(wait, { body, children, cleanup, isAsync }, within) {
    const bus = new Mutex();
    return yield* wait(scope(this.styled({ isAsync }, function* (wait, s) {
      s.use(this.make());
      if (cleanup) s.defer(this.job(cleanup, within));
      s.background(scope((heater) => (heater.defer(bus.withLock(() => sleep(1))), never())));
      for (const { role, body } of children) {
        const job = this.job(body, within);
        if (role === "owned") s.use(new task.Scope()).spawn(job);
        else if (role === "background" || role === "service") s[role](job);
        else s.spawn(job, { drain: role === "drain" });
      }
      using _ = yield* wait(bus.lock());
      return yield* this.inline(wait, body, within);
    })));
  }

  /** Call it while `top` is still open. */
  *checkLoans() {
    assert.deepEqual(
      this.lent.map((each) => each.disposals),
      [0, 0, 0, 0, 0, 0],
      "under its owner",
    );
    const { reader, writer } = this.stream;
    yield* writer.close();
    for (let line; (line = yield* reader.readLine()).status === "data";) {
      this.items.stream.taken.push(Number(line.data));
    }
  }

  check() {
    assert.deepEqual(this.others, [], "no grace period runs out, and nothing else goes wrong");
    for (const { disposals } of this.made) assert.equal(disposals, 1, "disposed exactly once");
    assert.equal(this.permits.available, PERMITS, "every permit is returned");
    for (const [fault, count] of this.faults) {
      assert.ok(count === 1 || (count === 0 && this.excused.has(fault)), `surfaced ${count} times`);
    }
    const { receiver } = this.channel;
    while (receiver.size > 0) this.items.channel.taken.push(receiver.tryReceive());
    for (const { given, taken } of Object.values(this.items)) {
      assert.deepEqual(taken.toSorted(), given.toSorted(), "delivered or still queued");
    }
  }
}
