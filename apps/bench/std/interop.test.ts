// Pendant beside Deno's standard library: `deno task test:std`, which needs JSR.
import {
  assert,
  assertEquals,
  assertInstanceOf,
  assertRejects,
  assertStrictEquals,
} from "@std/assert";
import { abortable, deadline, debounce, delay, pooledMap, retry, RetryError } from "@std/async";
import { channel, Mutex } from "@pendant/sync";
import {
  CancelledError,
  detach,
  fromPromise,
  never,
  run,
  scope,
  sleep,
  type Task,
  TimeoutError,
  withTimeout,
} from "@pendant/task";

const HOUR = 3_600_000;

/** A task that waits for ever, and whose cleanup has to wait too. */
function* parked(log: string[]): Task<void> {
  try {
    yield* never();
  } finally {
    yield* sleep(1);
    log.push("cleaned up");
  }
}

Deno.test("a task waits for delay", async () => {
  const log: string[] = [];
  await run(function* () {
    yield* fromPromise((signal) => delay(5, { signal }).then(() => log.push("delayed")));
    log.push("resumed");
  });
  assertEquals(log, ["delayed", "resumed"]);
});

Deno.test("a task's timeout aborts the delay that it waits for", async () => {
  let waiting!: Promise<void>;
  const task = fromPromise((signal) => waiting = delay(HOUR, { signal }));
  await assertRejects(() => run(withTimeout(task, 5)), TimeoutError);
  await assertRejects(() => waiting, CancelledError);
});

Deno.test("deadline gives the value of a task that is in time", async () => {
  const task = run(function* () {
    yield* sleep(1);
    return 42;
  });
  assertEquals(await deadline(task, HOUR), 42);
});

Deno.test("a missed deadline leaves the task running, until it is cancelled", async () => {
  const log: string[] = [];
  const task = run(parked(log));
  await assertRejects(() => deadline(task, 5), DOMException);
  assertEquals(log, []);
  task.cancel();
  await assertRejects(() => task, CancelledError);
  assertEquals(log, ["cleaned up"]);
});

Deno.test("a deadline missed inside a task is an ordinary error, which it can catch", async () => {
  const name = await run(scope(function* (s) {
    try {
      yield* fromPromise(() => deadline(delay(HOUR, { signal: s.signal }), 5));
    } catch (error) {
      return (error as Error).name;
    }
  }));
  assertEquals(name, "TimeoutError");
});

Deno.test("one signal ends abortable and cancels the task, which takes no item", async () => {
  const { sender, receiver } = channel<number>(1);
  const controller = new AbortController();
  const { signal } = controller;
  const task = run(receiver.receive(), { signal });
  const waiting = abortable(task, signal);
  await delay(1);
  controller.abort(new Error("enough"));
  sender.trySend(7);

  assertStrictEquals(await assertRejects(() => waiting), signal.reason);
  assertStrictEquals((await assertRejects(() => task, CancelledError)).cause, signal.reason);
  assertEquals(receiver.tryReceive(), 7);
});

Deno.test("abortable ends a loop over a channel, and the next item stays there", async () => {
  const { sender, receiver } = channel<number>(2);
  sender.trySend(1);
  const seen: number[] = [];
  await assertRejects(async () => {
    for await (const item of abortable(receiver, AbortSignal.timeout(20))) seen.push(item);
  }, DOMException);
  sender.trySend(2);
  await delay(1);
  assertEquals([seen, receiver.tryReceive()], [[1], 2]);
});

Deno.test("retry runs a task afresh, and each attempt has cleaned up before the next", async () => {
  const log: string[] = [];
  const attempt = () => {
    log.push("began");
    return run(withTimeout(parked(log), 2));
  };
  const error = await assertRejects(
    () => retry(attempt, { maxAttempts: 2, minTimeout: 0 }),
    RetryError,
  );
  assertInstanceOf(error.cause, TimeoutError);
  assertEquals(log, ["began", "cleaned up", "began", "cleaned up"]);
});

Deno.test("cancelling a task stops the retry that it waits for, in its backoff", async () => {
  const failed = Promise.withResolvers<void>();
  let attempts = 0;
  let retrying!: Promise<never>;
  const attempt = (): never => {
    attempts++;
    failed.resolve();
    throw new Error("unavailable");
  };
  const task = run(fromPromise((signal) => retrying = retry(attempt, { signal, jitter: 0 })));
  await failed.promise;
  task.cancel();
  await assertRejects(() => task, CancelledError);
  await assertRejects(() => retrying, CancelledError);
  assertEquals(attempts, 1);
});

Deno.test("pooledMap runs tasks that share a lock, and gives their values in order", async () => {
  const mutex = new Mutex();
  let isHeld = false;
  function* double(value: number): Task<number> {
    using _guard = yield* mutex.lock();
    assert(!isHeld);
    isHeld = true;
    yield* sleep(1);
    isHeld = false;
    return value * 2;
  }
  const doubled = pooledMap(3, [1, 2, 3, 4, 5], (value) => run(double(value)));
  assertEquals(await Array.fromAsync(doubled), [2, 4, 6, 8, 10]);
});

Deno.test("a cancel crosses from a task, through pooledMap, into the tasks it ran", async () => {
  const log: string[] = [];
  const poolIsFull = Promise.withResolvers<void>();
  let started = 0;
  let mapping!: Promise<unknown>;
  const outer = run(
    fromPromise((signal) =>
      mapping = Array.fromAsync(pooledMap(2, [1, 2, 3, 4], () =>
        run(function* () {
          if (++started === 2) poolIsFull.resolve();
          yield* parked(log);
        }, { signal })))
    ),
  );
  await poolIsFull.promise;
  outer.cancel();
  await assertRejects(() => outer, CancelledError);
  await assertRejects(() => mapping, AggregateError);
  assertEquals([started, log], [2, ["cleaned up", "cleaned up"]]);
});

Deno.test("a debounced call that is detached outlives the cancel of its last caller", async () => {
  const [mutex, began] = [new Mutex(), Promise.withResolvers<{ saving: Promise<string> }>()];
  const held = mutex.tryLock()!;
  const save = async () => await mutex.withLock(() => "saved");
  const saveSoon = debounce(() => began.resolve({ saving: detach(save) }), 1);
  const request = run(async () => (saveSoon(), await never()));
  const { saving } = await began.promise;
  request.cancel();
  held.unlock();
  assertEquals(await saving, "saved");
});
