import assert from "node:assert/strict";
import { test } from "node:test";
import { now } from "@pendant/futures";
import { RegisterChip, SimulatedGpio, SimulatedI2c, SimulatedSpi } from "@pendant/hal/sim";
import { CancelledError, scope, sleep } from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";

/** Each opens a device on which `echo(value)` takes 10 ms and gives the value back. */
const BUSES = {
  async I2C() {
    const i2c = new SimulatedI2c({ speed: 3600 });
    i2c.attach(0x50, new RegisterChip()).registers.set([0, 1, 2, 3, 4, 5]);
    const bus = await i2c.open();
    return { bus, echo: (value) => bus.device(0x50).readRegisters(value, 1) };
  },
  async SPI() {
    const bus = await new SimulatedSpi({ exchange: (sent) => sent }).open({ speed: 800 });
    return { bus, echo: (value) => bus.transfer([value]) };
  },
};

for (const [name, open] of Object.entries(BUSES)) {
  test(`on ${name}, wherever one task is cancelled, another's transfers are whole`, () =>
    cancelAtEveryWait((simulation) =>
      scope(async (s) => {
        const { bus, echo } = await open();
        s.use(bus);
        const use = (values) => async () => {
          for (const value of values) assert.deepEqual([...await echo(value)], [value]);
          return "done";
        };
        simulation.target(s.spawn(use([0, 1, 2])));
        assert.equal(await s.spawn(use([3, 4, 5])), "done");
      })
    ));

  test(`on ${name}, the cancel of the task that opened it withdraws only that task's transfers`, () =>
    simulate(scope(async (s) => {
      const left: Promise<unknown>[] = [];
      let bus, echo, other;
      const opener = s.spawn(async () => {
        ({ bus, echo } = await open());
        left.push(echo(1).catch((error) => error));
        other = s.spawn(async () => await echo(2));
        await sleep(1);
        left.push(echo(3).catch((error) => error));
        opener.cancel();
      });
      await opener;
      s.use(bus);
      assert.deepEqual([...await other, ...await echo(4)], [2, 4]);
      assert.equal(now(), 30);
      for (const error of await Promise.all(left)) assert.ok(error instanceof CancelledError);
    })));

  test(`on ${name}, a cancel does not cut the wait of await using short`, () =>
    simulate(scope(async (s) => {
      const { bus, echo } = await open();
      const transfer = s.spawn(async () => await echo(1));
      let closedAt;
      const owner = s.spawn(async () => {
        try {
          await using _ = bus;
          await sleep(1);
        } finally {
          closedAt = now();
        }
      });
      await sleep(2);
      owner.cancel();
      assert.deepEqual([...await transfer], [1]);
      await sleep(1);
      assert.equal(closedAt, 10);
    })));
}

test("wherever one task that waits on a line is cancelled, another is still woken", () =>
  cancelAtEveryWait((simulation) =>
    scope(async (s) => {
      const gpio = new SimulatedGpio(1);
      await using chip = await gpio.open();
      const input = chip.input(0);
      gpio.pin(0).play([[5, true]]);
      simulation.target(s.spawn(async () => await input.waitForLevel(true)));
      assert.equal((await s.spawn(async () => await input.waitForEdge())).timestamp, 5);
    })
  ));
