// A driver for the Bosch BME280. It knows only `I2cDevice`, so it runs on real and simulated buses.
import type { I2cDevice } from "@pendant/hal";
import { sleep, type Task } from "@pendant/task";

const CALIBRATION_LOW = 0x88;
const ID = 0xd0;
const RESET = 0xe0;
const CALIBRATION_HIGH = 0xe1;
const CTRL_HUM = 0xf2;
const STATUS = 0xf3;
const CTRL_MEAS = 0xf4;
const DATA = 0xf7;

const CHIP_ID = 0x60;
const RESET_WORD = 0xb6;
const STATUS_COPYING = 0x01;
const STATUS_MEASURING = 0x08;
const ONE_SAMPLE = 0b001;
const FORCED_MODE = 0b01;
/** What the temperature registers hold until a measurement has been made. */
const NO_SAMPLE = 0x80000;

/** The longest that a start, and a measurement with one sample of each, take, in milliseconds. */
const START_UP = 2;
const MEASUREMENT = 9.3;
const STATUS_POLLS = 20;

/** One measurement. */
export interface Reading {
  readonly celsius: number;
  readonly pascals: number;
  readonly humidityPercent: number;
}

/** The chip's own coefficients. As in the data sheet, they count from 1: `t[1]` is dig_T1. */
interface Calibration {
  readonly t: number[];
  readonly p: number[];
  readonly h: number[];
}

/** A BME280 that sleeps between measurements. Its address is 0x76 or 0x77. */
export class Bme280 {
  private readonly device: I2cDevice;
  private readonly calibration: Calibration;

  private constructor(device: I2cDevice, calibration: Calibration) {
    this.device = device;
    this.calibration = calibration;
  }

  /** Checks what the chip is, resets it and reads its calibration. */
  static *start(device: I2cDevice): Task<Bme280> {
    const id = yield* device.readRegister(ID);
    if (id !== CHIP_ID) throw new Error(`This is no BME280: its id is 0x${id.toString(16)}.`);
    yield* device.writeRegister(RESET, RESET_WORD);
    yield* sleep(START_UP);
    yield* untilClear(device, STATUS_COPYING);
    const low = yield* device.readRegisters(CALIBRATION_LOW, 26);
    const high = yield* device.readRegisters(CALIBRATION_HIGH, 7);
    return new Bme280(device, toCalibration(low, high));
  }

  /** Measures once. If it is cancelled, the chip finishes by itself and goes back to sleep. */
  *measure(): Task<Reading> {
    const { device, calibration } = this;
    // The humidity setting takes effect only at the next write of CTRL_MEAS.
    yield* device.writeRegister(CTRL_HUM, ONE_SAMPLE);
    yield* device.writeRegister(CTRL_MEAS, ONE_SAMPLE << 5 | ONE_SAMPLE << 2 | FORCED_MODE);
    yield* sleep(MEASUREMENT);
    yield* untilClear(device, STATUS_MEASURING);
    // One burst, so that all three come from the same measurement.
    const data = yield* device.readRegisters(DATA, 8);
    const twentyBits = (at: number): number =>
      data[at] << 12 | data[at + 1] << 4 | data[at + 2] >> 4;
    if (twentyBits(3) === NO_SAMPLE && twentyBits(0) === NO_SAMPLE) {
      throw new Error("The BME280 has no measurement. It may have lost power meanwhile.");
    }
    const fine = fineTemperature(twentyBits(3), calibration);
    return {
      celsius: fine / 5120,
      pascals: pressure(twentyBits(0), fine, calibration),
      humidityPercent: humidity(data[6] << 8 | data[7], fine, calibration),
    };
  }
}

function* untilClear(device: I2cDevice, bit: number): Task<void> {
  for (let polls = 0; polls < STATUS_POLLS; polls++) {
    if (((yield* device.readRegister(STATUS)) & bit) === 0) return;
    yield* sleep(1);
  }
  throw new Error("The BME280 stays busy. Check its supply, or power it off and on.");
}

function toCalibration(lowBytes: Uint8Array, highBytes: Uint8Array): Calibration {
  const [low, high] = [lowBytes, highBytes].map((bytes) => new DataView(bytes.slice().buffer));
  // In each run of words, the first alone is unsigned.
  const words = (start: number, count: number): number[] =>
    Array.from(
      { length: count },
      (_, index) =>
        index === 0 ? low.getUint16(start, true) : low.getInt16(start + 2 * index, true),
    );
  return {
    t: [NaN, ...words(0, 3)],
    p: [NaN, ...words(6, 9)],
    h: [
      NaN,
      low.getUint8(25),
      high.getInt16(0, true),
      high.getUint8(2),
      // Two signed 12-bit numbers, whose low halves share a byte.
      high.getInt8(3) << 4 | high.getUint8(4) & 0x0f,
      high.getInt8(5) << 4 | high.getUint8(4) >> 4,
      high.getInt8(6),
    ],
  };
}

function fineTemperature(raw: number, { t }: Calibration): number {
  const offset = raw / 2 ** 14 - t[1] / 2 ** 10;
  return offset * t[2] + (offset / 8) ** 2 * t[3];
}

function pressure(raw: number, fine: number, { p }: Calibration): number {
  const x = fine / 2 - 64000;
  const offset = x * x * p[6] / 2 ** 17 + x * p[5] / 2 + p[4] * 2 ** 16;
  const scale = (1 + (x * x * p[3] / 2 ** 19 + x * p[2]) / 2 ** 34) * p[1];
  const linear = (2 ** 20 - raw - offset / 2 ** 12) * 6250 / scale;
  return linear + (linear * linear * p[9] / 2 ** 31 + linear * p[8] / 2 ** 15 + p[7]) / 16;
}

function humidity(raw: number, fine: number, { h }: Calibration): number {
  const x = fine - 76800;
  const scale = h[2] / 2 ** 16 * (1 + x * h[6] / 2 ** 26 * (1 + x * h[3] / 2 ** 26));
  const linear = (raw - h[4] * 64 - x * h[5] / 2 ** 14) * scale;
  return Math.min(Math.max(linear * (1 - linear * h[1] / 2 ** 19), 0), 100);
}
