import { setTimeout as delay } from "node:timers/promises";
import type { Load, Running } from "./load.ts";
import { cpuOf, memoryOf } from "./usage.ts";

/** Milliseconds of warm-up and of measuring. Code that runs less often is compiled later. */
const [PACED, FLAT_OUT] = [[2500, 2000], [1200, 1000]];

/** Loads a program that was started at the time `started`, and gives its figures. */
export async function drive(
  load: Load,
  program: Running & { pid: number; started: number },
  { isPaced, scale }: { isPaced: boolean; scale: number },
): Promise<Record<string, number>> {
  const open = load.attach(program);
  const lanes = [await open(0)];
  await lanes[0](false);
  const firstByte = performance.now() - program.started;
  while (lanes.length < load.lanes) lanes.push(await open(lanes.length));

  let [latencies, isOver] = [[] as number[], false];
  const begun = performance.now();
  const running = Promise.all(lanes.map(async (exchange, lane) => {
    // The lanes are spread evenly over the period.
    for (let due = begun + load.period * lane / lanes.length; !isOver; due += load.period) {
      const early = due - performance.now();
      if (isPaced && early > 0) await delay(Math.ceil(early));
      const latency = await exchange(isPaced);
      latencies.push(latency);
    }
  }));

  /** Gives the latencies of the next `ms`, or of as long as it takes to get one. */
  async function watch(ms: number): Promise<Float64Array> {
    latencies = [];
    do await Promise.race([delay(ms * scale), running]); while (latencies.length === 0);
    return Float64Array.from(latencies);
  }

  const [warmUp, measuring] = isPaced ? PACED : FLAT_OUT;
  await watch(warmUp);
  const before = cpuOf(program.pid);
  const measured = await watch(measuring);
  const [cpu, memory] = [cpuOf(program.pid) - before, memoryOf(program.pid)];
  isOver = true;
  await running;
  return {
    CPU: cpu / (measured.length * load.messages),
    p99: measured.sort()[Math.floor(measured.length * 0.99)] * 1000,
    memory,
    "first byte": firstByte,
  };
}
