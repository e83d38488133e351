import { UsageError } from "@pendant/futures";
import type { Sink, Source } from "../endpoint.ts";
import { describe } from "../options.ts";
import { type Chunk, isChunk } from "./chunks.ts";
import { type DenoConnection, DenoSocket, denoStdinSource } from "./deno.ts";
import { AsyncIteratorSource, IteratorSource } from "./iterators.ts";
import { NodeSink, type NodeWritable } from "./node-sink.ts";
import { type NodeReadable, NodeSource } from "./node-source.ts";
import { standardSink } from "./standard-output.ts";
import { type WebReadable, WebSink, WebSource, type WebWritable } from "./web.ts";

/** Whatever `Reader.from` can read. */
export type Readable =
  | Chunk
  | Iterable<Chunk>
  | AsyncIterable<Chunk>
  | WebReadable
  | NodeReadable
  | Source;

/** Whatever `Writer.to` can write to. */
export type Writable = WebWritable | NodeWritable | Sink;

export function toSource(from: Readable): Source {
  if (isChunk(from)) return new IteratorSource([from].values());
  if (has<Source>(from, "pollRead")) return from;
  if (has<WebReadable>(from, "getReader")) return denoStdinSource(from) ?? new WebSource(from);
  if (has<NodeReadable>(from, "read", "on", "pause")) return new NodeSource(from);
  if (has<AsyncIterable<Chunk>>(from, Symbol.asyncIterator)) {
    return new AsyncIteratorSource(from[Symbol.asyncIterator]());
  }
  if (has<Iterable<Chunk>>(from, Symbol.iterator)) {
    return new IteratorSource(from[Symbol.iterator]());
  }
  throw new UsageError(
    "A reader needs bytes, a string, an iterable of them, a web or Node stream, or a Source, " +
      `but got ${describe(from)}.`,
  );
}

export function toSink(to: Writable): Sink {
  if (has<Sink>(to, "pollWrite")) return to;
  const stdio = standardSink(to);
  if (stdio !== undefined) return stdio;
  if (has<WebWritable>(to, "getWriter")) return new WebSink(to);
  if (has<NodeWritable>(to, "write", "on", "end")) return new NodeSink(to);
  throw new UsageError(`A writer needs a web or Node stream, or a Sink, but got ${describe(to)}.`);
}

export function toBoth(stream: unknown): [Source, Sink] {
  if (has<DenoConnection>(stream, "read", "write", "closeWrite", "close")) {
    const socket = new DenoSocket(stream);
    return [socket, socket];
  }
  const { readable, writable } = (stream ?? {}) as { readable: Readable; writable: Writable };
  const isPair = typeof readable === "object";
  const source = toSource(isPair ? readable : stream as Readable);
  if (source instanceof WebSource) source.mayCutLines = !(stream instanceof TransformStream);
  return [source, toSink(isPair ? writable : stream as Writable)];
}

function has<T>(value: unknown, ...methods: (keyof T)[]): value is T {
  return methods.every((method) => typeof (value as T | undefined)?.[method] === "function");
}
