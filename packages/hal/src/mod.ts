/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Serial ports, CAN, GPIO, PWM, I2C, SPI and any other character device on Linux. Importing it works
 * anywhere; the first open loads the runtime's FFI.
 * @module
 */
export { DeviceError, type DeviceErrorDetails, type DeviceErrorKind } from "./errors.ts";
export type { BytesLike } from "./arguments.ts";
export type { Closable } from "./lifetime.ts";
export * from "./serial/mod.ts";
export * from "./gpio/mod.ts";
export * from "./i2c/mod.ts";
export * from "./spi/mod.ts";
export * from "./can/mod.ts";
export * from "./pwm/mod.ts";
export * from "./device/mod.ts";
