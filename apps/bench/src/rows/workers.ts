import { all, run, type Task } from "@pendant/task";
import type { WorkerJob } from "@pendant/task/worker";
import type { Contender, Row, TimedRow } from "../row.ts";

const JOBS = new URL("./workers/jobs.mjs", import.meta.url);
/** The same for every pool, and started before the timing. */
const WORKERS = 2;

interface Workload<Result> {
  readonly job: string;
  readonly count: number;
  readonly isBurst: boolean;
  readonly input: (index: number) => unknown;
  /** The share of one result in the row's expected total. */
  readonly score: (result: Result) => number;
  readonly expected: number;
}

function row<Result>(name: string, workload: Workload<Result>): TimedRow {
  const { job, count, isBurst, input, score, expected } = workload;
  const total = (results: Result[]): number => results.reduce((sum, r) => sum + score(r), 0);
  const every = <T>(start: (input: unknown) => T): T[] =>
    Array.from({ length: count }, (_, index) => start(input(index)));

  const awaiting =
    (start: (input: unknown) => PromiseLike<Result>) => async (): Promise<number> => {
      if (isBurst) return total(await Promise.all(every(start)));
      let sum = 0;
      for (let i = 0; i < count; i++) sum += score(await start(input(i)));
      return sum;
    };

  const own = (isTask: boolean): Contender => async () => {
    const { WorkerPool } = await import("@pendant/task/worker");
    const pool = new WorkerPool(JOBS, { size: WORKERS });
    const start = (value: unknown): WorkerJob<Result> => pool.run(job, value) as WorkerJob<Result>;
    function* task(): Task<number> {
      if (isBurst) return total(yield* all(every(start)));
      let sum = 0;
      for (let i = 0; i < count; i++) sum += score(yield* start(input(i)));
      return sum;
    }
    await Promise.all(every(start).slice(0, WORKERS));
    return { run: isTask ? () => run(task) : awaiting(start), close: () => pool.close() };
  };

  const peer = (load: () => Promise<new (options: object) => Peer>): Contender => async () => {
    const Pool = await load();
    const pool = new Pool({
      filename: JOBS.href,
      name: job,
      minThreads: WORKERS,
      maxThreads: WORKERS,
      // For tinypool, which hangs on Deno with its default once two jobs overlap.
      useAtomics: !("Deno" in globalThis),
    });
    const start = (value: unknown): Promise<Result> => pool.run(value) as Promise<Result>;
    await Promise.all([start(input(0)), start(input(1))]);
    return { run: awaiting(start), close: () => pool.destroy() };
  };

  return {
    name,
    workload: "worker jobs",
    // The workers compile their code too, and share the cores.
    warmUp: 600,
    operations: count,
    expected,
    contenders: {
      "yield*": own(true),
      await: own(false),
      piscina: peer(async () => (await import("piscina")).Piscina),
      tinypool: peer(async () => (await import("tinypool")).Tinypool),
    },
  };
}

interface Peer {
  run(input: unknown): Promise<unknown>;
  destroy(): Promise<void>;
}

function sums(count: number, isBurst: boolean): Workload<number> {
  const expected = count * (count + 1) / 2;
  return { job: "add", count, isBurst, input: (a) => ({ a, b: 1 }), score: (n) => n, expected };
}

function echoes(count: number, value: ArrayLike<unknown>): Workload<ArrayLike<unknown>> {
  const expected = count * value.length;
  return {
    job: "echo",
    count,
    isBurst: false,
    input: () => value,
    score: (v) => v.length,
    expected,
  };
}

export const rows: Row[] = [
  row("worker job, small, one at a time", sums(500, false)),
  row("worker job, small, 1,000 at once", sums(1000, true)),
  row("worker job, 64 KiB each way", echoes(10, new Uint8Array(65_536))),
  row(
    "worker job, 1,000 records each way",
    echoes(10, Array.from({ length: 1000 }, (_, id) => ({ id, name: `sensor ${id}` }))),
  ),
];
