import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY, join, never, now, PENDING, timeout } from "@pendant/futures";
import { SimulatedGpio } from "@pendant/hal/sim";
import { merge, scope, sleep } from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";
import fc from "fast-check";
import { CountingContext } from "../../../test-support/counting-context.ts";
import { Chip } from "../src/gpio/chip.ts";
import type { ChipDriver, LineDriver } from "../src/gpio/driver.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { inSimulatedTime } from "./conformance/support.ts";

function chipThatGrants(lines: Partial<LineDriver> | number) {
  return new Chip({ path: "fake", lineCount: 1, request: () => lines } as unknown as ChipDriver);
}

/** What an input makes of reads that give these sequence numbers, as "number" or "number-lost". */
function receive(...reads: number[][]) {
  const takeEvents = () =>
    (reads.shift() ?? []).map((sequence) => (
      { kind: "rising", offset: 0, timestamp: sequence, sequence: sequence >>> 0 } as const
    ));
  const input = chipThatGrants({ takeEvents }).input(0);
  const seen: string[] = [];
  for (let edge; (edge = input.tryEdge());) seen.push(`${edge.timestamp}${-edge.lost || ""}`);
  return seen;
}

const fullFrom = (first: number) => Array.from({ length: 1024 }, (_, index) => first + index);

test("a jump from 5 to 9 in the kernel's count is reported as 3 lost", () => {
  assert.deepEqual(receive([1, 2, 3, 4, 5], fullFrom(9)).slice(4, 7), ["5", "9-3", "10"]);
});

test("an edge that another line's overtook is put in order if it can be, and is not lost", () => {
  assert.deepEqual(receive([2, 1, 4], [3, 5]), ["1", "2", "4", "3", "5"]);
});

test("the count of lost edges survives the wrapping of the kernel's 32 bits", () => {
  const starts = [2 ** 30, 2 ** 31, 3 * 2 ** 30, 2 ** 32 - 500, 2 ** 32 + 526];
  const seen = receive(...starts.map(fullFrom));
  assert.deepEqual(seen.slice(-1025, -1023), [`${2 ** 32 + 523}`, `${2 ** 32 + 526}-2`]);
});

test("a line that cannot interrupt says how to read it anyway", () => {
  assert.throws(() => chipThatGrants(-ERRNO.ENXIO).input(0), {
    kind: "unsupported",
    message: /edges: "none"/,
  });
});

test("every edge is taken in order or counted as lost, whatever the waits in between", () => {
  const step = fc.oneof(fc.nat(1500), fc.constantFrom("take", "level", "drop"));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      const cx = new CountingContext();
      const gpio = new SimulatedGpio(1);
      const chip = gpio.open().pend(cx);
      assert.ok(chip !== PENDING);
      const [input, pin] = [chip.input(0), gpio.pin(0)];
      let [made, accounted] = [0, 0];
      const take = () => {
        const edge = input.tryEdge();
        if (edge) assert.equal(edge.timestamp, accounted += 1 + edge.lost);
        return edge;
      };
      for (const step of steps) {
        if (step === "take") take();
        else if (step === "drop") input.waitForEdge().drop();
        else if (step === "level") {
          const wait = input.waitForLevel(!pin.level);
          assert.equal(wait.pend(cx), PENDING);
          wait.drop();
        } else {
          for (let count = 0; count < step; count++) {
            cx.clock.advanceTo(++made);
            pin.set(!pin.level);
          }
        }
      }
      while (take());
      assert.equal(accounted, made);
      assert.ok(!cx.hasWakers && cx.clock.timerCount === 0);
    }),
    { seed: 1, numRuns: 40 },
  );
});

inSimulatedTime(
  "a bounce 1 ms apart gives one edge 10 ms after it, and a spike none",
  function* (s) {
    const gpio = new SimulatedGpio(1);
    const input = s.use(yield* gpio.open()).input(0, { debounce: 10 });
    gpio.pin(0).play([[0, 1], [1, 0], [1, 1], [1, 0], [1, 1], [50, 0], [1, 1]]);
    assert.equal(input.read(), false);
    assert.deepEqual(yield* input.waitForEdge(), {
      kind: "rising",
      line: 0,
      timestamp: 14,
      lost: 0,
    });
    assert.equal(now(), 14);
    assert.equal((yield* timeout(input.waitForEdge(), 1000)).ok, false);
  },
);

inSimulatedTime(
  "a script plays on while nobody looks, and wakes one who already waits",
  function* (s) {
    const gpio = new SimulatedGpio(1);
    const input = s.use(yield* gpio.open()).input(0);
    const waiter = s.spawn(input.waitForEdge());
    yield* sleep(10);
    gpio.pin(0).play([[0.1, 1], [0.2, 0]]);
    assert.equal((yield* waiter).timestamp, 10.1);
    yield* sleep(100);
    assert.equal(input.tryEdge()?.timestamp.toFixed(6), "10.300000");
  },
);

inSimulatedTime("an output can be wired to an input", function* (s) {
  const gpio = new SimulatedGpio(["OUT", "IN"]);
  gpio.pin("OUT").onChange = (level) => gpio.pin("IN").set(level);
  const chip = s.use(yield* gpio.open());
  const input = chip.input("IN");
  chip.output("OUT").write(true);
  assert.equal((yield* input.waitForEdge()).kind, "rising");
});

inSimulatedTime("after a replug, old lines stay dead and do not block new ones", function* (s) {
  const gpio = new SimulatedGpio(1);
  const old = s.use(yield* gpio.open()).output(0);
  gpio.unplug();
  gpio.plugIn();
  s.use(yield* gpio.open()).output(0, { initial: true });
  assert.throws(() => old.toggle(), { kind: "disconnected" });
  yield* old.close();
  assert.equal(gpio.pin(0).level, true);
});

test("wherever a reader is cancelled, it has taken an edge or left it", async () => {
  const points = await cancelAtEveryWait((simulation) =>
    scope(function* (s) {
      const gpio = new SimulatedGpio(1);
      const input = s.use(yield* gpio.open()).input(0);
      gpio.pin(0).bounce(true, { after: 1, times: 1 });
      const times: number[] = [];
      simulation.target(s.spawn(function* () {
        while (times.length < 3) times.push((yield* input.waitForEdge()).timestamp);
      }));
      yield* sleep(10);
      for (let edge; (edge = input.tryEdge());) times.push(edge.timestamp);
      assert.deepEqual(times, [1, 2, 3]);
    })
  );
  assert.ok(points >= 6);
});

test("merged edges keep simulated time, stop with their scope, and leave the lines open", async () => {
  const gpio = new SimulatedGpio(2);
  await simulate(scope(function* (outer) {
    const chip = outer.use(yield* gpio.open());
    const [a, b] = [chip.input(0), chip.input(1)];
    gpio.pin(0).play([[30, true]]);
    gpio.pin(1).play([[10, true], [90, false]]);
    yield* scope(function* (s) {
      const edges = merge(s, [a.edges(), b.edges()]);
      assert.deepEqual(yield* edges.receive(), { kind: "rising", line: 1, timestamp: 10, lost: 0 });
      assert.deepEqual(yield* edges.receive(), { kind: "rising", line: 0, timestamp: 30, lost: 0 });
    });
    assert.equal(now(), 30);
    assert.equal((yield* b.waitForEdge()).timestamp, 100);
  }));
});

test("the sequence of edges takes only what it gives, and throws once its line is closed", async () => {
  const gpio = new SimulatedGpio(1);
  await using chip = await gpio.open();
  const input = chip.input(0);
  const edges = input.edges();
  assert.equal(edges.tryReceive(), EMPTY);
  assert.equal((await timeout(edges.receive(), 1)).ok, false);
  for (const level of [true, false, true]) gpio.pin(0).set(level);
  for await (const { kind } of edges) if (kind === "falling") break;
  assert.equal(input.tryEdge()?.kind, "rising");
  const next = edges[Symbol.asyncIterator]().next();
  await input.close();
  await assert.rejects(next, { kind: "closed" });
});

inSimulatedTime("an edge that a join abandons is the next one again", function* (s) {
  const gpio = new SimulatedGpio(1);
  const input = s.use(yield* gpio.open()).input(0);
  gpio.pin(0).play([[1, 1], [1, 0]]);
  yield* timeout(join(input.waitForEdge(), never()), 10);
  assert.deepEqual([input.tryEdge()?.kind, input.tryEdge()?.kind], ["rising", "falling"]);
});
