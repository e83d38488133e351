import { CLOSED, type Receiver } from "@pendant/sync";
import { mapSequence, merge, produce, run, type Scope, scope } from "@pendant/task";
import { withEffect, withStd } from "../peers.ts";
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

/** Makes a sequence from generators or from async functions, and reads it in the same way. */
function bothWays(
  make: (s: Scope) => Receiver<number>,
  makeAsync: (s: Scope) => Receiver<number>,
): Record<string, Contender> {
  return {
    "yield*": () => () =>
      run(scope(function* (s) {
        const items = make(s);
        let sum = 0;
        for (let item; (item = yield* items.receive()) !== CLOSED;) sum += item;
        return sum;
      })),
    await: () => () => scope((s) => total(makeAsync(s))),
  };
}

function ones(s: Scope, count: number): Receiver<number> {
  return produce(s, function* (emit) {
    for (let i = 0; i < count; i++) yield* emit(yield* one());
  });
}

function onesAsync(s: Scope, count: number): Receiver<number> {
  return produce(s, async (emit) => {
    for (let i = 0; i < count; i++) await emit(await oneAsync());
  });
}

async function* onesBare(count: number): AsyncGenerator<number> {
  for (let i = 0; i < count; i++) yield await oneAsync();
}

function merging(source: typeof ones): (s: Scope) => Receiver<number> {
  return (s) => merge(s, Array.from({ length: SOURCES }, () => source(s, COUNT / SOURCES)));
}

export const rows: Row[] = [
  {
    name: `streaming map, ${LIMIT} at a time, in order`,
    workload: "map with a limit",
    operations: COUNT,
    expected: COUNT,
    contenders: {
      ...bothWays(
        (s) => mapSequence(s, ITEMS, LIMIT, one),
        (s) => mapSequence(s, ITEMS, LIMIT, oneAsync),
      ),
      ...withStd(({ pooledMap }) => () => total(pooledMap(LIMIT, ITEMS, oneAsync))),
      "p-map": async () => {
        const { pMapIterable } = await import("p-map");
        return () => total(pMapIterable(ITEMS, oneAsync, { concurrency: LIMIT }));
      },
      Effect: withEffect(({ Stream, wait }) => {
        const mapped = Stream.mapEffect(Stream.fromIterable(ITEMS), () => wait, {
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
      ...bothWays(merging(ones), merging(onesAsync)),
      ...withStd(({ MuxAsyncIterator }) => () => {
        const merged = new MuxAsyncIterator();
        for (let i = 0; i < SOURCES; i++) merged.add(onesBare(COUNT / SOURCES));
        return total(merged);
      }),
      Effect: withEffect(({ Stream, wait }) => {
        const source = Stream.take(
          Stream.fromEffectRepeat(wait),
          COUNT / SOURCES,
        );
        const sources = Array.from({ length: SOURCES }, () => source);
        return Stream.runSum(Stream.mergeAll(sources, { concurrency: SOURCES }));
      }),
    },
  },
];
