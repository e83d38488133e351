import assert from "node:assert/strict";
import { test } from "node:test";
import { type Future, join, map, never, ready, timeout } from "@pendant/futures";
import {
  SimulatedCan,
  SimulatedGpio,
  SimulatedI2c,
  SimulatedPwm,
  SimulatedSerial,
  SimulatedSpi,
} from "@pendant/hal/sim";
import { WorkerPool } from "@pendant/task/worker";

const OPENERS: Record<string, () => Future<object>> = {
  "serial port": () => new SimulatedSerial().open({ baudRate: 9600 }),
  "GPIO chip": () => new SimulatedGpio(1).open(),
  "GPIO input": () => map(new SimulatedGpio(1).open(), (chip) => chip.input(0)),
  "GPIO output": () => map(new SimulatedGpio(1).open(), (chip) => chip.output(0)),
  "I2C bus": () => new SimulatedI2c().open(),
  "SPI device": () => new SimulatedSpi({ exchange: (bytes) => bytes }).open(),
  "CAN bus": () => new SimulatedCan().open(),
  "PWM output": () => new SimulatedPwm().open({ period: 1 }),
  "simulated device": () => map(ready(), () => new SimulatedSerial()),
  "worker pool": () => map(ready(), () => new WorkerPool(import.meta.url)),
};

for (const [name, open] of Object.entries(OPENERS)) {
  test(`an abandoned ${name} is disposed only by a combinator that it was opened under`, async () => {
    let disposals = 0;
    const counted = () =>
      map(open(), (value) => Object.assign(value, { [Symbol.dispose]: () => void disposals++ }));
    const abandon = (future: Future<object>) => timeout(join(future, never()), 1);
    await abandon(ready(await counted()));
    assert.equal(disposals, 0);
    await abandon(counted());
    assert.equal(disposals, 1);
  });
}
