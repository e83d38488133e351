import { Notification, ready } from "@pendant/futures";
import { fromPromise, never, race, run, Scope, sleep, withTimeout, yieldNow } from "@pendant/task";
import { heapGrowth, liveHeap } from "../../../../test-support/heap.ts";

const [tasks, event, { signal }] = [new Scope(), new Notification(), new AbortController()];
const longLived = tasks.background(never);

const repeat = (step) => (count) =>
  tasks.spawn(function* () {
    for (let i = 0; i < count; i++) yield* step();
  });

const promises = [new Promise(() => {}), Object.freeze(new Promise(() => {}))];
const [insideTask, timers] = [[], []];

const churns = {
  "spawn and cancel": repeat(function* () {
    const child = tasks.spawn(never);
    yield* yieldNow();
    child.cancel();
  }),
  "race a long-lived wait": repeat(() => race([longLived, event.wait(), yieldNow])),
  "race long-lived promises": repeat(() => race([...promises.map(fromPromise), yieldNow])),
  "time out in time": repeat(() => withTimeout(yieldNow, 60_000)),
  "own a scope": (count) =>
    run(async () => {
      for (let i = 0; i < count; i++) {
        await using _ = new Scope();
      }
      // Measured here too, since the task lets go of everything when it ends.
      insideTask.push(await liveHeap());
    }),
  // Each task starts in the async context of the one before, and a timer keeps that of the last.
  "reschedule itself": (count) =>
    new Promise(function tick(done) {
      void run(async () => {
        await sleep(0);
        if (--count > 0) setImmediate(() => tick(done));
        else done(void timers.push(setInterval(() => {}, 1e6)));
        return [count];
      });
    }),
  async "share a signal"(count) {
    for (let i = 0; i < count; i++) await run(ready(), { signal });
  },
};

const growth = {};
for (const [name, churn] of Object.entries(churns)) growth[name] = await heapGrowth(churn, 100_000);

growth["own a scope"] = insideTask[1] - insideTask[0];

const before = await liveHeap();
function* parked() {
  yield* never();
}
for (let i = 0; i < 100_000; i++) tasks.background(parked());
await tasks.spawn(yieldNow);
const perParkedTask = (await liveHeap() - before) / 100_000;
await tasks.join();
timers.forEach(clearInterval);
console.log(JSON.stringify({ growth, perParkedTask }));
