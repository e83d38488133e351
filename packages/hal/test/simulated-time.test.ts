// Simulated pins on a clock that moves while the program runs, as the real one does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CallbackContext, Clock } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { SimulatedGpio } from "@pendant/hal/sim";

/** Moves by `step` at each reading. */
class CreepingClock extends Clock {
  time = 0;
  step = 0;

  now() {
    return this.time += this.step;
  }

  /** Polls `future` to its end, and fails if nothing is left that could wake it. */
  finish(future) {
    let isWoken = false;
    const cx = new CallbackContext("a test", () => isWoken = true);
    cx.fixedClock = this;
    for (;; isWoken = false) {
      const value = future.pend(cx);
      if (!isPending(value)) return value;
      while (!isWoken) {
        assert.ok(this.nextDeadline !== undefined, `The wake is lost at steps of ${this.step}`);
        this.fireDue(this.time = Math.max(this.time, this.nextDeadline));
      }
    }
  }
}

const WAITS = {
  "an edge": (input) => input.waitForEdge("rising"),
  "a level that lasts a moment": (input) => input.waitForLevel(true),
};

for (const [what, wait] of Object.entries(WAITS)) {
  test(`a wait for ${what} is woken, wherever in its poll the script falls due`, () => {
    for (let step = 0.01; step < 1; step += 0.01) {
      const [clock, gpio] = [new CreepingClock(), new SimulatedGpio(1)];
      const input = clock.finish(gpio.open()).input(0);
      gpio.pin(0).play([[1, true], [0.001, false]]);
      clock.step = step;
      clock.finish(wait(input));
    }
  });
}

function stall(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

test("scripts given in a row keep their order though the program stalls between them", async () => {
  const gpio = new SimulatedGpio(["D0", "D1"]);
  await using chip = await gpio.open();
  const lines = chip.inputs(["D0", "D1"], { edges: "rising" });
  gpio.pin("D1").play([[1, true], [1, false], [3, true]]);
  stall(10);
  gpio.pin("D0").bounce(true, { after: 3, times: 0 });
  const edges = [await lines.waitForEdge(), await lines.waitForEdge(), await lines.waitForEdge()];
  assert.deepEqual(
    edges.map(({ line, timestamp }) => [line, Math.round(timestamp - edges[0].timestamp)]),
    [["D1", 0], ["D0", 2], ["D1", 4]],
  );
});

test("a set, and a script given after a wait, count from their own time", async () => {
  const gpio = new SimulatedGpio(1);
  await using _ = await gpio.open();
  const [pin, times] = [gpio.pin(0), [] as number[]];
  pin.onChange = (_, time) => times.push(time);
  pin.play([[0, true]]);
  stall(10);
  pin.set(false);
  await Promise.resolve();
  stall(10);
  pin.play([[0, true]]);
  assert.ok(times[1] - times[0] > 5 && times[2] - times[1] > 5, `${times}`);
});
