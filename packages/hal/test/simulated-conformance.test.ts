import { describe } from "node:test";
import {
  RegisterChip,
  SimulatedCan,
  SimulatedGpio,
  SimulatedI2c,
  SimulatedPwm,
  SimulatedSpi,
  type SpiChip,
} from "@pendant/hal/sim";
import { canConformance } from "./conformance/can.ts";
import { gpioConformance } from "./conformance/gpio.ts";
import * as i2c from "./conformance/i2c.ts";
import { MAX_PERIOD, pwmConformance } from "./conformance/pwm.ts";
import { FETCH, spiConformance, STORE } from "./conformance/spi.ts";
import { inSimulatedTime } from "./conformance/support.ts";

describe("a simulated GPIO chip", () => {
  gpioConformance(inSimulatedTime, (_, names) => {
    const gpio = new SimulatedGpio(names);
    return {
      open: () => gpio.open(),
      set: (offset, level) => gpio.pin(offset).set(level),
      level: (offset) => gpio.pin(offset).level,
      unplug: () => gpio.unplug(),
    };
  });
});

class ForgetfulChip extends RegisterChip {
  stop() {
    this.pointer = 0;
  }
}

describe("a simulated I2C bus", () => {
  i2c.i2cConformance(inSimulatedTime, (s) => {
    const full = new SimulatedI2c();
    full.attach(i2c.WIDE, new ForgetfulChip({ registerBytes: 2 }));
    full.attach(i2c.CLAIMED, { write: () => false, read: () => false }, { claimed: true });
    full.attach(i2c.SECOND, new RegisterChip());
    full.attach(i2c.MEMORY, new RegisterChip());
    full.attach(i2c.TEN_BIT, new RegisterChip(), { tenBit: true });
    full.attach(i2c.SLOW, new RegisterChip(), { stretch: i2c.STRETCH });
    const smbus = new SimulatedI2c({ smbusOnly: true });
    smbus.attach(i2c.MEMORY, new RegisterChip());
    const open = (adapter: i2c.AdapterName) => (adapter === "full" ? full : smbus).open();
    return {
      open,
      *borrow(adapter) {
        return s.use(yield* open(adapter));
      },
    };
  });
});

function memory(): SpiChip {
  const cells = new Uint8Array(256);
  let header: number[] = [];
  return {
    exchange: (bytes) =>
      bytes.map((byte) => {
        if (header.length < 2) header.push(byte);
        else if (header[0] === STORE) cells[header[1]++ % 256] = byte;
        else if (header[0] === FETCH) return cells[header[1]++ % 256];
        return 0;
      }),
    stop: () => void (header = []),
  };
}

const reporter: SpiChip = {
  exchange(_, { mode, chipSelect, lsbFirst, bitsPerWord, delay, speed }) {
    const report = new DataView(new ArrayBuffer(8));
    report.setUint8(0, mode | (chipSelect === "active-high" ? 4 : 0) | (lsbFirst ? 8 : 0));
    report.setUint8(1, bitsPerWord);
    report.setUint16(2, delay * 1000, true);
    report.setUint32(4, speed, true);
    return new Uint8Array(report.buffer);
  },
};

describe("a simulated SPI device", () => {
  spiConformance(inSimulatedTime, () => {
    const chips = {
      loopback: new SimulatedSpi({ exchange: (bytes) => bytes }),
      memory: new SimulatedSpi(memory()),
      reporter: new SimulatedSpi(reporter),
    };
    return {
      open: (chip, options) => chips[chip].open(options),
      unplug: (chip) => chips[chip].unplug(),
    };
  });
});

describe("a simulated CAN bus", () => {
  canConformance(inSimulatedTime, (_, speed) => {
    const bus = new SimulatedCan(speed === "fast" ? { fd: true } : { bitRate: 4000 });
    return {
      open: (options) => bus.open(options),
      openPeer: (options) => bus.open(options),
      report: (kind) => bus.report(kind),
      setBusOff: (isOff) => bus.report(isOff ? "bus-off" : "restarted"),
      unplug: () => bus.unplug(),
      plugIn: () => bus.plugIn(),
    };
  });
});

describe("a simulated PWM channel", () => {
  pwmConformance(inSimulatedTime, () => {
    const pin = new SimulatedPwm({ maxPeriod: MAX_PERIOD });
    const shares: number[] = [];
    pin.onChange = ({ dutyCycle, enabled }) => shares.push(enabled ? dutyCycle : 0);
    return {
      open: (options) => pin.open(options),
      output: () => pin.output,
      takePeak: () => shares.length === 0 ? undefined : Math.max(...shares.splice(0)),
      unplug: () => pin.unplug(),
    };
  });
});
