// A model of the BME280, with the calibration and samples of Bosch's worked example.
import { now } from "@pendant/futures";
import { RegisterChip } from "@pendant/hal/sim";

const WORDS = [27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000];
/** Bosch gives no example for humidity. These are 362, 0, 313, 50 and 30. */
const HUMIDITY = [0x6a, 0x01, 0x00, 0x13, 0x29, 0x03, 0x1e];
const NOTHING = [0x80, 0x00, 0x00, 0x80, 0x00, 0x00, 0x80, 0x00];

/** It has a result only once a measurement has been asked for, and has had its time. */
export class SimulatedBme280 extends RegisterChip {
  /** What the next measurement finds: pressure 415148, temperature 519888 and humidity 30000. */
  sample: number[] = [0x65, 0x5a, 0xc0, 0x7e, 0xed, 0x00, 0x75, 0x30];
  /** How long a measurement takes, in milliseconds. */
  duration = 8;
  private readyAt: number | undefined = undefined;
  private measuresHumidity = false;

  constructor() {
    super();
    this.registers.set(WORDS.flatMap((word) => [word & 0xff, word >> 8 & 0xff]), 0x88);
    this.registers[0xa1] = 75;
    this.registers[0xd0] = 0x60;
    this.registers.set(HUMIDITY, 0xe1);
    this.powerCycle();
  }

  /** Forgets its settings and its last measurement. */
  powerCycle(): void {
    this.readyAt = undefined;
    this.registers.fill(0, 0xf2, 0xf6).set(NOTHING, 0xf7);
  }

  protected override store(register: number, value: number): void {
    super.store(register, value);
    if (register === 0xe0 && value === 0xb6) this.powerCycle();
    if (register !== 0xf4 || (value & 0b11) === 0) return;
    this.readyAt = now() + this.duration;
    this.measuresHumidity = this.registers[0xf2] !== 0;
  }

  protected override load(register: number): number {
    if (this.readyAt !== undefined && now() >= this.readyAt) {
      this.registers.set(this.sample.slice(0, this.measuresHumidity ? 8 : 6), 0xf7);
      this.readyAt = undefined;
    }
    return register === 0xf3 && this.readyAt !== undefined ? 0x08 : super.load(register);
  }
}
