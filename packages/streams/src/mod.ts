/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Byte and text streams whose timeouts and cancels lose nothing, over memory, web streams, Node
 * streams or any endpoint of your own.
 * @module
 */
export { copy } from "./copy.ts";
export { Duplex } from "./duplex.ts";
export type {
  DuplexOptions,
  LineEnding,
  LineOptions,
  NumberOptions,
  ReaderOptions,
  ReadOptions,
  TimeoutOptions,
  WriterOptions,
} from "./options.ts";
export type { Sink, Source } from "./endpoint.ts";
export type { Readable, Writable } from "./endpoints/adapt.ts";
export { EncodingError, LimitError, StreamError } from "./errors.ts";
export { Inbox } from "./inbox.ts";
export { pipe } from "./pipe.ts";
export type { Framer } from "./read/frames.ts";
export type { NumberOf, NumberType } from "./read/numbers.ts";
export type { ReadSequence } from "./read/sequence.ts";
export type { Delimiter } from "./read/patterns.ts";
export type { MatchOf } from "./read/until.ts";
export { Reader } from "./reader.ts";
export type {
  Bytes,
  CloseResult,
  Data,
  Finished,
  FlushResult,
  Line,
  Match,
  ReadResult,
  Timeout,
  WriteResult,
} from "./results.ts";
export { TextBuilder } from "./text-builder.ts";
export type { WriterState } from "./write/output.ts";
export { Writer } from "./writer.ts";
