import { Worker } from "node:worker_threads";
import type { Future } from "@pendant/futures";
import { ThreadChannel } from "@pendant/sync/thread";
import { run } from "@pendant/task";
import type { Batch, Contender, Prepared, TimedRow } from "../row.ts";
import type { Orders } from "./sync/thread-peer.ts";

const REQUEST = new Uint8Array(1);

function withPeer(orders: Orders, prepare: (worker: Worker) => Batch): Prepared {
  const worker = new Worker(new URL("./sync/thread-peer.ts", import.meta.url), {
    workerData: orders,
  });
  return { run: prepare(worker), close: () => worker.unref() };
}

/** Waits for `count` futures in turn, and gives that count. */
const LOOPS: Record<string, (count: number, next: (index: number) => Future<unknown>) => Batch> = {
  "yield*": (count, next) => () =>
    run(function* () {
      let done = 0;
      for (; done < count; done++) yield* next(done);
      return done;
    }),
  await: (count, next) => async () => {
    let done = 0;
    for (; done < count; done++) await next(done);
    return done;
  },
};

function own(prepare: (loop: typeof LOOPS[string]) => Prepared): Record<string, Contender> {
  return { "yield*": () => prepare(LOOPS["yield*"]), await: () => prepare(LOOPS.await) };
}

function byMessage(count: number, orders: Orders): Contender {
  return () =>
    withPeer(orders, (worker) => () =>
      new Promise((resolve) => {
        let done = 0;
        worker.removeAllListeners("message").on("message", () => {
          if (++done === count) resolve(done);
          else if (done % orders.replies === 0) worker.postMessage(REQUEST);
        });
        worker.postMessage(REQUEST);
      }));
}

function messages(name: string, count: number, replies: number, length: number): TimedRow {
  const contenders = own((loop) => {
    const [requests, answers] = [new ThreadChannel(64), new ThreadChannel(2 ** 20)];
    const shared: Orders["shared"] = [requests.buffer, answers.buffer];
    return withPeer({ shared, replies, length }, () =>
      loop(count, (index) => {
        if (index % replies === 0) requests.trySend(REQUEST);
        return answers.receive();
      }));
  });
  contenders.postMessage = byMessage(count, { replies, length });
  return { name, workload: "thread channel", operations: count, expected: count, contenders };
}

export const rows: TimedRow[] = [
  messages("thread channel, round trip", 200, 1, 16),
  messages("thread channel, 16-byte messages", 5000, 5000, 16),
  messages("thread channel, 64 KiB messages", 200, 200, 65_536),
];
