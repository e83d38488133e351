export {
  type EventOf,
  type EventOptions,
  type EventsSource,
  fromEvents,
  OverflowError,
} from "./from-events.ts";
export type { SequenceSource } from "./input.ts";
export { mapSequence, type MapSequenceOptions } from "./map-sequence.ts";
export { merge } from "./merge.ts";
export { type Emit, fromIterable, produce } from "./produce.ts";
export type { SequenceOptions, TaskSequence } from "./sequence.ts";
