export { type EventOptions, type EventsSource, fromEvents, OverflowError } from "./from-events.ts";
export type { Source } from "./input.ts";
export { mapSequence, type MapSequenceOptions } from "./map-sequence.ts";
export { merge } from "./merge.ts";
export { type Emit, fromIterable, produce, type SequenceOptions } from "./produce.ts";
