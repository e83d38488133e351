/**
 * Runs whole programs on simulated time, under any test runner.
 * @module
 */
export { simulate } from "./simulate.ts";
