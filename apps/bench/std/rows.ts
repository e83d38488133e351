// Adds @std/async to the rows in which it can take part: `deno task bench --std deno.json`.
import type * as Std from "@std/async";
import type { Batch, TimedRow } from "../src/row.ts";
import { rows as calls } from "../src/rows/calls.ts";
import { rows as channels } from "../src/rows/channels.ts";
import { rows as children } from "../src/rows/children.ts";
import { rows as locks } from "../src/rows/locks.ts";
import { contend, ends, pingPong, stream } from "../src/rows/sync/promise-loops.ts";
import { rows as waits } from "../src/rows/waits.ts";
import { oneAsync } from "../src/sequence-row.ts";

const NAME = "@std/async";
const FLAKY = new Error("The first attempt fails");

type Prepare = (std: typeof Std, count: number) => Batch | Promise<Batch>;

/** The row called `name`, with @std/async as its one contender, doing `count` operations. */
function joining(name: string, prepare: Prepare): TimedRow {
  const row = [calls, channels, children, locks, waits].flat().find((row) => row.name === name);
  if (row === undefined || !("operations" in row)) throw new Error(`No timed row is "${name}".`);
  const contender = async () => prepare(await import("@std/async"), row.operations);
  return { ...row, contenders: { [NAME]: contender }, only: { [NAME]: ["deno"] } };
}

function repeating(step: (std: typeof Std) => Promise<number>): Prepare {
  return (std, count) => async () => {
    let total = 0;
    for (let i = 0; i < count; i++) total += await step(std);
    return total;
  };
}

function streaming(capacity: number, pairs: number): Prepare {
  return ({ Channel }, count) => () => stream(ends(new Channel({ capacity })), count, pairs);
}

function bouncing(isTimed: boolean): Prepare {
  return ({ Channel, deadline }, count) => () => {
    const open = () => ends(new Channel({ capacity: 1 }));
    return pingPong([open(), open()], count, ({ receiver }) => {
      const reply = receiver.receive() as Promise<unknown>;
      return isTimed ? deadline(reply, 10_000) : reply;
    });
  };
}

function contending(permits: number, tasks: number): Prepare {
  return async (_, count) => {
    const { Semaphore } = await import("@std/async/unstable-semaphore");
    return () => contend(new Semaphore(permits), count, tasks);
  };
}

const sleeping: Prepare = ({ delay }, count) => async () => {
  // One signal for each: a shared one searches its listeners on every add.
  const controllers = Array.from({ length: count }, () => new AbortController());
  const sleepers = controllers.map(({ signal }, i) =>
    delay(60_000 + i * 7919 % 60_000, { signal })
  );
  for (const controller of controllers) controller.abort("cancelled");
  return (await Promise.allSettled(sleepers)).length;
};

export const rows: TimedRow[] = [
  joining("task under a timeout", repeating(({ deadline }) => deadline(oneAsync(), 1000))),
  // Its retry always waits on a host timer, even for no time.
  joining(
    "retry after one failure",
    repeating(({ retry }) => {
      let attempts = 0;
      return retry(async () => {
        await null;
        if (++attempts === 1) throw FLAKY;
        return 1;
      }, { minTimeout: 0 });
    }),
  ),
  joining("map, 16 at a time", ({ pooledMap }, count) => {
    const items = Array.from({ length: count }, (_, i) => i);
    const add = async (item: number): Promise<number> => {
      await null;
      return item + 1;
    };
    return async () => {
      let total = 0;
      for await (const value of pooledMap(16, items, add)) total += value;
      return total;
    };
  }),
  joining("start and cancel 1,000 sleepers", sleeping),
  joining("channel of 64, per item", streaming(64, 1)),
  joining("channel of 64, 10 senders and 10 receivers", streaming(64, 10)),
  joining("channel of 65,536, per item", streaming(65_536, 1)),
  joining("channel ping-pong", bouncing(false)),
  joining("channel ping-pong under a timeout", bouncing(true)),
  joining("mutex, free", contending(1, 1)),
  ...[10, 100, 1000, 100_000].map((tasks) =>
    joining(`mutex, ${tasks.toLocaleString("en")} contenders`, contending(1, tasks))
  ),
  joining("semaphore of 16, 100 contenders", contending(16, 100)),
];
