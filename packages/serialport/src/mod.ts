/**
 * Pendant's serial ports as a binding for the `serialport` package. It exports what
 * `@serialport/bindings-cpp` does, so that an override in package.json can put it in that place.
 * @module
 */
import * as named from "./exports.ts";

export * from "./exports.ts";

/** The named exports again, as a default import of a CommonJS package gives them. */
const everything: typeof named = named;
export default everything;
