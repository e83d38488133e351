import { CLOSED, type Receiver } from "@pendant/sync";
import { mapSequence, merge, produce, run, Scope, scope } from "@pendant/task";
import { Readable } from "node:stream";
import { withEffect } from "../peers.ts";
import type { Contender, Row } from "../row.ts";
import { one, oneAsync } from "../sequence-row.ts";

const COUNT = 4000;
const LIMIT = 16;
const SOURCES = 4;
const ITEMS: number[] = Array(COUNT).fill(1);

async function total(items: AsyncIterable<number>): Promise<number> {
  let sum = 0;
  for await (const item of items) sum += item;
  return sum;
}

function readBothWays(make: (s: Scope) => Receiver<number>): Record<string, Contender> {
  return {
    "yield*": () => () =>
      run(scope(function* (s) {
        const items = make(s);
        let sum = 0;
        for (let item; (item = yield* items.receive()) !== CLOSED;) sum += item;
        return sum;
      })),
    await: () => async () => {
      await using s = new Scope();
      return await total(make(s));
    },
  };
}

function ones(s: Scope, count: number): Receiver<number> {
  return produce(s, function* (emit) {
    for (let i = 0; i < count; i++) yield* emit(yield* one());
  });
}

export const rows: Row[] = [
  {
    name: `streaming map, ${LIMIT} at a time, in order`,
    operations: COUNT,
    expected: COUNT,
    contenders: {
      ...readBothWays((s) => mapSequence(s, ITEMS, LIMIT, one)),
      "p-map": async () => {
        const { pMapIterable } = await import("p-map");
        return () => total(pMapIterable(ITEMS, oneAsync, { concurrency: LIMIT }));
      },
      "node:stream": () => () => total(Readable.from(ITEMS).map(oneAsync, { concurrency: LIMIT })),
      Effect: withEffect(({ Effect, Stream }) => {
        const child = Effect.as(Effect.yieldNow, 1);
        const mapped = Stream.mapEffect(Stream.fromIterable(ITEMS), () => child, {
          concurrency: LIMIT,
        });
        return Stream.runSum(mapped);
      }),
    },
  },
  {
    name: `merge of ${SOURCES} producers, per item`,
    operations: COUNT,
    expected: COUNT,
    contenders: {
      ...readBothWays((s) =>
        merge(s, Array.from({ length: SOURCES }, () => ones(s, COUNT / SOURCES)))
      ),
      Effect: withEffect(({ Effect, Stream }) => {
        const source = Stream.take(
          Stream.fromEffectRepeat(Effect.as(Effect.yieldNow, 1)),
          COUNT / SOURCES,
        );
        const sources = Array.from({ length: SOURCES }, () => source);
        return Stream.runSum(Stream.mergeAll(sources, { concurrency: SOURCES }));
      }),
    },
  },
];
