// Measures one contender of one row, alone in this process, and prints its sample as JSON.
import { deepStrictEqual } from "node:assert";
import { writeSync } from "node:fs";
import process from "node:process";
import { Bench } from "tinybench";
import { type Batch, isOwn, type Row, type TimedRow } from "./row.ts";
import type { Job, Sample } from "./sample.ts";

async function time(row: TimedRow, batch: Batch, ms: number): Promise<number> {
  const bench = new Bench({
    time: ms,
    iterations: 3,
    warmupTime: ms,
    warmupIterations: 1,
    throws: true,
  });
  let result: unknown;
  const afterEach = (): void => deepStrictEqual(result, row.expected);
  bench.add(row.name, async () => void (result = await batch()), { async: true, afterEach });
  const [task] = await bench.run();
  if (task.result.state !== "completed") throw new Error(`The run ended as ${task.result.state}`);
  return task.result.latency.p50 * 1e6 / row.operations;
}

const job: Job = JSON.parse(process.argv[2]);
if (import.meta.resolve("@pendant/futures").includes("/dist/") === job.fromSource) {
  throw new Error(`Expected Pendant to load from ${job.fromSource ? "source" : "its build"}`);
}
const { rows }: { rows: Row[] } = await import(job.file);
const row = rows.find(({ name }) => name === job.row)!;
if (isOwn(job.contender)) await (await import("./warm-up.ts")).warmUp();

const prepared = await row.contenders[job.contender]();
const batch = typeof prepared === "function" ? prepared : prepared.run;
const figures = "metrics" in row
  ? await batch() as Record<string, number>
  : { "": await time(row, batch, job.ms) };
if (typeof prepared !== "function") await prepared.close();

const sample: Sample = { figures, peakMemory: process.resourceUsage().maxRSS * 1024 };
writeSync(1, `\n${JSON.stringify(sample)}\n`);
process.exit(0);
