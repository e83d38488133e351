/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Devices in memory, with the interfaces of the real ones, for testing drivers with no hardware.
 * It works on any platform, and on simulated time.
 * @module
 */
export { SimulatedCan, type SimulatedCanOptions } from "./can.ts";
export { SimulatedGpio } from "./gpio.ts";
export {
  type AttachOptions,
  type I2cChip,
  type I2cFault,
  SimulatedI2c,
  type SimulatedI2cOptions,
} from "./i2c.ts";
export type { BounceOptions, SimulatedPin } from "./pin.ts";
export { SimulatedPwm } from "./pwm.ts";
export { RegisterChip } from "./register-chip.ts";
export { ScriptedChip, type ScriptStep } from "./scripted-chip.ts";
export { SimulatedSpi, type SpiChip, type SpiExchange, type SpiFault } from "./spi.ts";
export { type SerialScript, SimulatedSerial, type SimulatedSerialOptions } from "./serial.ts";
