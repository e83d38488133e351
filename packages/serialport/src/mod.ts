/**
 * Pendant's serial ports as a binding for the `serialport` package. It exports what
 * `@serialport/bindings-cpp` and `@serialport/bindings` do, so that an override in package.json can
 * put it in the place of either.
 * @module
 */
export * from "./exports.ts";
export { default, default as "module.exports" } from "./everything.ts";
