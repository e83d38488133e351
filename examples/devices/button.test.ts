import assert from "node:assert/strict";
import { test } from "node:test";
import { now } from "@pendant/futures";
import { SimulatedGpio } from "@pendant/hal/sim";
import { scope, sleep } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { watchButton } from "./button.ts";

test("a bouncing button counts once a press, a spike not at all, and a cancel frees it", async () => {
  const gpio = new SimulatedGpio(["BUTTON", "LED"]);
  const button = gpio.pin("BUTTON");
  const log: string[] = [];
  gpio.pin("LED").onChange = (level, time) => log.push(`${time} LED ${level}`);
  button.bounce(false, { after: 100 });
  button.bounce(true, { after: 300 });
  button.play([[500, false], [1, true]]);
  button.bounce(false, { after: 700 });
  button.bounce(true, { after: 2500 });

  await simulate(scope(function* (s) {
    const chip = s.use(yield* gpio.open());
    const watcher = s.spawn(
      watchButton(chip, { button: "BUTTON", led: "LED" }, (press) => log.push(`${now()} ${press}`)),
    );
    yield* sleep(5000);
    watcher.cancel();
    yield* sleep(1);
    assert.deepEqual(chip.lines().map(({ holder }) => holder), [undefined, undefined]);
  }));
  assert.deepEqual(log, ["116 LED true", "316 short", "716 LED false", "1716 long"]);
});
