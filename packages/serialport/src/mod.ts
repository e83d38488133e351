/**
 * Pendant's serial ports as a binding for the `serialport` package.
 * @module
 */

/** Tells this package from `@serialport/bindings-cpp`, when an override has given it that name. */
export const isPendant = true;
