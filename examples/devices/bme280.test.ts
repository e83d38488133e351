import assert from "node:assert/strict";
import { test } from "node:test";
import { SimulatedI2c } from "@pendant/hal/sim";
import { scope, sleep } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { runProgram } from "../../test-support/runtime.ts";
import { Bme280 } from "./bme280.ts";
import { SimulatedBme280 } from "./simulated-bme280.ts";

function measure(chip: SimulatedBme280, options: { smbusOnly?: boolean; cutAt?: number } = {}) {
  const i2c = new SimulatedI2c({ smbusOnly: options.smbusOnly });
  i2c.attach(0x76, chip);
  return simulate(scope(function* (s) {
    const sensor = yield* Bme280.start(s.use(yield* i2c.open()).device(0x76));
    s.background(function* () {
      yield* sleep(options.cutAt ?? Infinity);
      chip.powerCycle();
    });
    return yield* sensor.measure();
  }));
}

function assertNear(actual: number, expected: number, within: number) {
  assert.ok(Math.abs(actual - expected) <= within, `${actual} is not ${expected}`);
}

// The humidities are what the integer formula of the kernel's bmp280 driver gives.
test("the driver gives the results of Bosch's worked example, on any adapter", async () => {
  for (const smbusOnly of [false, true]) {
    const reading = await measure(new SimulatedBme280(), { smbusOnly });
    assertNear(reading.celsius, 25.08, 0.005);
    assertNear(reading.pascals, 100653.27, 0.005);
    assertNear(reading.humidityPercent, 54.997, 0.01);
  }
});

test("negative 12-bit humidity coefficients keep their sign", async () => {
  const chip = new SimulatedBme280();
  chip.registers.set([20, 0xf9, 0xec, 0xfc], 0xe3);
  chip.sample.splice(6, 2, 0x0b, 0xb8);
  assertNear((await measure(chip)).humidityPercent, 53.613, 0.01);
});

test("a slow measurement is waited for, and one that never ends is an error", async () => {
  const slow = (duration: number) => measure(Object.assign(new SimulatedBme280(), { duration }));
  assertNear((await slow(20)).celsius, 25.08, 0.005);
  await assert.rejects(slow(Infinity), /stays busy/);
});

test("a chip that loses power in mid-measurement gives an error, not a reading", async () => {
  await assert.rejects(measure(new SimulatedBme280(), { cutAt: 5 }), /no measurement/);
});

test("a BMP280, which has no humidity, is refused", async () => {
  const chip = new SimulatedBme280();
  chip.registers[0xd0] = 0x58;
  await assert.rejects(measure(chip), /no BME280: its id is 0x58/);
});

test("the weather program prints a simulated reading", async () => {
  assert.deepEqual(await runProgram(new URL("./weather.ts", import.meta.url)), {
    code: 0,
    stdout: "25.08 °C, 1006.53 hPa, 55.0 %\n",
    stderr: "",
  });
});
