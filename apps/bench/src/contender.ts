// Measures one contender of one row, alone in this process, and prints its sample as JSON.
import { deepStrictEqual } from "node:assert";
import { writeSync } from "node:fs";
import process from "node:process";
import { Bench } from "tinybench";
import { type Batch, isOwn, type Row, type TimedRow } from "./row.ts";
import type { Job, Sample } from "./sample.ts";

/** The same in every run, since a shorter warm-up gives another figure and not a rougher one. */
const [WARM_UP_MS, TIMED_MS] = [250, 60];

async function time(row: TimedRow, batch: Batch): Promise<Sample> {
  const bench = new Bench({
    time: TIMED_MS,
    iterations: 3,
    warmupTime: row.warmUp ?? WARM_UP_MS,
    warmupIterations: 1,
    throws: true,
  });
  let result: unknown;
  const afterEach = (): void => deepStrictEqual(result, row.expected);
  bench.add(row.name, async () => void (result = await batch()), { async: true, afterEach });
  const [task] = await bench.run();
  if (task.result.state !== "completed") throw new Error(`The run ended as ${task.result.state}`);
  const { p50, mad } = task.result.latency;
  return { figures: { "": p50 * 1e6 / row.operations }, deviation: mad / p50 };
}

/** An `await` is timed in a task, where it can be cancelled. */
async function inTask(batch: Batch): Promise<Batch> {
  const { run } = await import("@pendant/task");
  return () => run(async () => await batch());
}

const job: Job = JSON.parse(process.argv[2]);
if (import.meta.resolve("@pendant/futures").includes("/dist/") === job.fromSource) {
  throw new Error(`Expected Pendant to load from ${job.fromSource ? "source" : "its build"}`);
}
const { rows }: { rows: Row[] } = await import(job.file);
const row = rows.find(({ name }) => name === job.row)!;
if (isOwn(job.contender)) await (await import("./warm-up.ts")).warmUp();

const prepared = await row.contenders[job.contender]();
const plain = typeof prepared === "function" ? prepared : prepared.run;
const batch = job.contender === "await" ? await inTask(plain) : plain;
const sample: Sample = "metrics" in row
  ? { figures: await batch() as Record<string, number>, deviation: 0 }
  : await time(row, batch);
if (typeof prepared !== "function") await prepared.close();

writeSync(1, `\n${JSON.stringify(sample)}\n`);
process.exit(0);
