// Runs the soak on each runtime, side by side, ends it with SIGTERM, and judges what it reports.
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ENOUGH_SAMPLES, faultsOf, levels, type Outcome, type Sample } from "./verdict.ts";

const USAGE = "Usage: npm run soak -- [--seconds 600] [--runtime deno|bun|node]... [--seed N]";
const FLAGS: Record<string, string[]> = {
  deno: ["run", "--allow-all", "--v8-flags=--expose-gc"],
  bun: ["--conditions=pendant-source", "--expose-gc"],
  node: ["--conditions=pendant-source", "--expose-gc", "--disable-warning=ExperimentalWarning"],
};
const STOP_WITHIN_MS = 20_000;
const MIN_SECONDS = 20;
const SIZES = ["heap", "reserved", "external", "resident"] as const;

function readFlags(): { seconds: number; seed: number; runtimes: string[] } {
  try {
    const { values } = parseArgs({
      options: {
        seconds: { type: "string", default: "600" },
        seed: { type: "string", default: String(Date.now() % 1e9) },
        runtime: { type: "string", multiple: true, default: Object.keys(FLAGS) },
      },
    });
    const [seconds, seed] = [Number(values.seconds), Number(values.seed)];
    if (!(seconds >= MIN_SECONDS && seconds <= 1e6)) {
      throw new Error(`--seconds takes ${MIN_SECONDS} to 1000000`);
    }
    if (!Number.isInteger(seed)) throw new Error("--seed takes a whole number");
    if (!values.runtime.every((name) => Object.hasOwn(FLAGS, name))) {
      throw new Error("--runtime takes deno, bun or node");
    }
    return { seconds, seed, runtimes: values.runtime };
  } catch (error) {
    console.error(`${(error as Error).message}.\n${USAGE}`);
    process.exit(2);
  }
}

function describe({ tally, samples }: Outcome): string[] {
  const show = (resource: keyof Sample, unit: number): string =>
    levels(samples, resource, ENOUGH_SAMPLES).map((level) => +(level / unit).toFixed(1)).join(" ");
  return [
    Object.entries(tally).map(([name, count]) => `${name} ${count}`).join(", "),
    ...SIZES.map((size) => `${size}: ${show(size, 1e6)} MB`),
    `descriptors: ${show("descriptors", 1)}`,
    `threads: ${show("threads", 1)}`,
  ];
}

async function soak(runtime: string, seconds: number, seed: number): Promise<boolean> {
  const program = fileURLToPath(new URL("./program.ts", import.meta.url));
  const child = spawn(runtime, [...FLAGS[runtime], program, String(seed), String(seconds)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const stop = (): boolean => child.kill("SIGTERM");
  process.on("SIGTERM", stop);
  const timers = [
    setTimeout(stop, seconds * 1000),
    setTimeout(() => child.kill("SIGKILL"), seconds * 1000 + STOP_WITHIN_MS),
  ];
  const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
  timers.forEach(clearTimeout);

  const outcome: Outcome | undefined = signal === "SIGTERM" ? JSON.parse(output) : undefined;
  const ending = `it ended with ${code ?? signal}, not SIGTERM, after ${
    Math.round(process.uptime())
  } s`;
  const faults = outcome ? faultsOf(outcome) : [ending];
  console.log(`${runtime}: ${faults.length === 0 ? "passed" : `FAILED: ${faults.join("; ")}`}`);
  for (const line of outcome ? describe(outcome) : []) console.log(`  ${line}`);
  return faults.length === 0;
}

const { seconds, seed, runtimes } = readFlags();
console.log(`Soaking ${runtimes.join(", ")} for ${seconds} s, with seed ${seed}.`);
const passes = await Promise.all(runtimes.map((runtime) => soak(runtime, seconds, seed)));
process.exitCode = passes.includes(false) ? 1 : 0;
