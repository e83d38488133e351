// What every PWM channel must do, real or simulated. It refuses a period over a second.
import assert from "node:assert/strict";
import type { Future } from "@pendant/futures";
import type { PwmOptions, PwmOutput, PwmSettings } from "@pendant/hal";
import { attempt, never, type Scope, scope } from "@pendant/task";
import fc from "fast-check";
import { failure, type TaskTest } from "./support.ts";

export const MAX_PERIOD = 1000;

export interface PwmRig {
  open(options: PwmOptions): Future<PwmOutput>;
  /** What the chip is doing. */
  output(): PwmSettings;
  /** The highest duty cycle that it has run at since the last call, or undefined for no change. */
  takePeak(): number | undefined;
  unplug(): void;
}

const RUNNING = { polarity: "normal", enabled: true };

export function pwmConformance(test: TaskTest, rigIn: (s: Scope) => PwmRig): void {
  test("starts with no pulse, and keeps the duty cycle's share at a new period", function* (s) {
    const rig = rigIn(s);
    const pwm = s.use(yield* rig.open({ period: 20 }));
    assert.deepEqual(rig.output(), { period: 20, dutyCycle: 0, ...RUNNING });
    pwm.set({ dutyCycle: 0.75 });
    pwm.set({ period: 0.04 });
    assert.deepEqual(rig.output(), { period: 0.04, dutyCycle: 0.75, ...RUNNING });
    assert.deepEqual(pwm.settings, rig.output());
  });

  test("goes from any settings to any others, with no longer pulse between", function* (s) {
    const rig = rigIn(s);
    const pwm = s.use(yield* rig.open({ period: 1 }));
    const settings = fc.record({
      period: fc.constantFrom(0.04, 1, 20, MAX_PERIOD),
      dutyCycle: fc.constantFrom(0, 0.25, 0.5, 1),
      polarity: fc.constantFrom("normal", "inverted"),
      enabled: fc.boolean(),
    });
    for (const next of fc.sample(settings, { seed: 26, numRuns: 200 })) {
      const before = pwm.settings.dutyCycle;
      pwm.set(next);
      assert.deepEqual(rig.output(), { ...next });
      assert.ok((rig.takePeak() ?? 0) <= Math.max(before, next.dutyCycle));
    }
  });

  test("is turned off by a cancel", function* (s) {
    const rig = rigIn(s);
    const running = Promise.withResolvers<void>();
    const task = s.spawn(scope(async (s) => {
      s.use(await rig.open({ period: 1, dutyCycle: 1, polarity: "inverted" }));
      running.resolve();
      await never();
    }));
    yield* s.spawn(async () => await running.promise);
    assert.equal(rig.output().dutyCycle, 1);
    task.cancel();
    yield* attempt(task);
    assert.deepEqual([rig.output().dutyCycle, rig.output().enabled], [0, false]);
  });

  test("can be left running, and taken over with no glitch", function* (s) {
    const rig = rigIn(s);
    const settings = { period: 20, dutyCycle: 0.5, polarity: "inverted", enabled: true } as const;
    yield* (yield* rig.open({ ...settings, keepRunning: true })).close();
    assert.deepEqual(rig.output(), settings);
    rig.takePeak();
    s.use(yield* rig.open(settings));
    assert.equal(rig.takePeak(), undefined);
  });

  test("has one holder at a time", function* (s) {
    const rig = rigIn(s);
    const pwm = yield* rig.open({ period: 1, dutyCycle: 0.5 });
    yield* failure("busy", rig.open({ period: 2 }));
    pwm.set({ dutyCycle: 0.25 });
    assert.deepEqual(rig.output(), { period: 1, dutyCycle: 0.25, ...RUNNING });
    yield* pwm.close();
    s.use(yield* rig.open({ period: 2 }));
    yield* pwm.close();
    assert.throws(() => pwm.set({ dutyCycle: 1 }), { kind: "closed" });
    assert.equal(rig.output().enabled, true);
  });

  test("refuses bad settings before any change, and tells of the chip's refusal", function* (s) {
    const rig = rigIn(s);
    yield* failure("unsupported", rig.open({ period: 2 * MAX_PERIOD }));
    assert.throws(() => rig.open({} as never), { name: "UsageError" });
    const pwm = s.use(yield* rig.open({ period: 1, dutyCycle: 0.5 }));
    rig.takePeak();
    for (
      const bad of [
        ...[0, -1, NaN, Infinity, "1"].map((period) => ({ period })),
        ...[-0.1, 50, NaN, "1"].map((dutyCycle) => ({ period: 2, dutyCycle })),
        ...[{ polarity: "inversed" }, { enabled: 1 }, { duty: 1 }],
      ]
    ) assert.throws(() => pwm.set(bad as never), { name: "UsageError" });
    assert.throws(() => pwm.set({ period: 2 * MAX_PERIOD }), { kind: "unsupported" });
    assert.equal(rig.takePeak(), undefined);
    assert.deepEqual(pwm.settings, rig.output());
  });

  test("fails once it is unplugged, and still closes", function* (s) {
    const rig = rigIn(s);
    const pwm = yield* rig.open({ period: 1, dutyCycle: 0.5 });
    rig.unplug();
    assert.throws(() => pwm.set({ dutyCycle: 1 }), { kind: "disconnected" });
    yield* pwm.close();
    yield* failure("not-found", rig.open({ period: 1 }));
  });
}
