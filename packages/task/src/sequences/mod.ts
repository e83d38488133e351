export { type EventOptions, type EventsSource, fromEvents, OverflowError } from "./from-events.ts";
export type { Source } from "./input.ts";
export { mapSequence, type MapSequenceOptions } from "./map-sequence.ts";
export { merge } from "./merge.ts";
export { type Emit, fromIterable, produce } from "./produce.ts";
export type { Sequence, SequenceOptions } from "./sequence.ts";
