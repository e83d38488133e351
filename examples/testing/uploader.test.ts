import assert from "node:assert/strict";
import { test } from "node:test";
import { now } from "@pendant/futures";
import { all, never, sleep } from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";
import { upload } from "./uploader.ts";

const HOUR = 3_600_000;

/** A server that does not answer until `upAt`, and then takes 100 ms for each reading. */
function server(upAt: number) {
  const received: number[] = [];
  function* send(reading: number) {
    yield* now() < upAt ? never() : sleep(100);
    received.push(reading);
  }
  return { received, send };
}

test("readings wait out an outage of an hour, and arrive within a minute of its end", () =>
  simulate(function* () {
    const { received, send } = server(HOUR);
    yield* upload([1, 2, 3], send);
    assert.deepEqual(received, [1, 2, 3]);
    assert.ok(now() < HOUR + 60_000);
  }));

test("two uploaders send each reading once, in whatever order they run", () =>
  exploreSchedules(function* () {
    const { received, send } = server(10_000);
    const backlog = [1, 2, 3, 4];
    yield* all([upload(backlog, send), upload(backlog, send)]);
    assert.deepEqual(received.sort(), [1, 2, 3, 4]);
  }));

test("each reading is either sent or still in the backlog, wherever a cancel lands", async () => {
  await cancelAtEveryWait(function* (sim) {
    const { received, send } = server(6000);
    const backlog = [1, 2, 3];
    sim.afterRun(() => assert.deepEqual([...received, ...backlog], [1, 2, 3]));
    yield* upload(backlog, send);
  });
});
