// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  DeviceError,
  openCan,
  openDevice,
  openGpio,
  openIsoTp,
  openPty,
  openPwm,
  openSerial,
  openSpi,
} from "@pendant/hal";
import {
  RegisterChip,
  ScriptedChip,
  SimulatedCan,
  SimulatedGpio,
  SimulatedI2c,
  SimulatedPwm,
  SimulatedSerial,
  SimulatedSpi,
} from "@pendant/hal/sim";

test("whatever takes options refuses an unknown one, even if it is undefined", async () => {
  const [gpio, i2c] = [new SimulatedGpio(2), new SimulatedI2c()];
  const spi = new SimulatedSpi({ exchange: (bytes) => bytes });
  using serial = new SimulatedSerial();
  await using port = await serial.open({ baudRate: 9600 });
  await using chip = await gpio.open();
  await using bus = await i2c.open();
  await using device = await spi.open();
  const calls: ((options: any) => unknown)[] = [
    (options) => openSerial("/dev/null", { baudRate: 9600, ...options }),
    (options) => openSerial("/dev/null", { baudRate: 9600, rs485: options }),
    (options) => openPty(options),
    (options) => port.configure(options),
    (options) => port.setSignals(options),
    (options) => port.close(options),
    (options) => openGpio({ line: "LED", ...options }),
    (options) => chip.input(0, options),
    (options) => chip.inputs([0], options),
    (options) => chip.output(0, options),
    (options) => chip.outputs([0], options),
    (options) => bus.device(0x50, options),
    (options) => bus.device(0x50).transaction([{ read: 1, ...options }]),
    (options) => openSpi("/dev/null", options),
    (options) => device.write([1], options),
    (options) => device.transaction([{ read: 1, ...options }]),
    (options) => new DeviceError({ kind: "io", operation: "", path: "", reason: "", ...options }),
    (options) => new SimulatedSerial(options),
    (options) => serial.open({ baudRate: 9600, ...options }),
    (options) => serial.respond({}, options),
    (options) => serial.setSignals(options),
    (options) => gpio.pin(0).bounce(true, options),
    (options) => new SimulatedI2c(options),
    (options) => i2c.attach(0x50, new RegisterChip(), options),
    (options) => new RegisterChip(options),
    (options) => new ScriptedChip([options]),
    (options) => new SimulatedSpi(new ScriptedChip([]), options),
    (options) => spi.open(options),
    (options) => openCan("can0", options),
    (options) => openCan("can0", { filters: [{ id: 1, ...options }] }),
    (options) => openIsoTp("can0", { sendId: 1, receiveId: 2, ...options }),
    (options) => openIsoTp("can0", { sendId: 1, receiveId: 2, address: options }),
    (options) => openPwm("pwmchip0", 0, { period: 1, ...options }),
    (options) => openDevice("/dev/null", options),
    (options) => new SimulatedCan(options),
    (options) => new SimulatedPwm(options),
  ];
  for (const call of calls) {
    for (const misspelt of [1, undefined]) {
      const refusal = { name: "UsageError", message: /no option "misspelt"/ };
      await assert.rejects(async () => await call({ misspelt }), refusal, String(call));
    }
  }
  assert.ok(port.isOpen);
});
