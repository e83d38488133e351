/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Endpoints that follow a script, and the checks that any endpoint should pass.
 * @module
 */
export { type Check, conformance } from "./conformance.ts";
export type { Connection, Subject } from "./subject.ts";
export { ScriptedSink, type SinkStep } from "./scripted-sink.ts";
export { ScriptedSource, type SourceStep } from "./scripted-source.ts";
export type { Interruption } from "./script.ts";
