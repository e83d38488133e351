// Starts one whole program, loads it from this process, and prints its sample as JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { RUNTIMES } from "../row.ts";
import { runtimeFlags } from "../sample.ts";
import { httpClients, lineClients } from "./clients.ts";
import { modbusUnits, receivers } from "./devices.ts";
import { drive } from "./drive.ts";
import type { Load } from "./load.ts";

const HELP = `Usage: measure.ts serial|modbus|tcp|http deno|bun|node [options] [-- RUNTIME FLAGS]

  --peer            the program on the usual packages, not on Pendant
  --flat-out        as fast as it answers, not at a real pace
  --source          run Pendant's sources, not the built packages
  --scale N         warm up and measure for N times as long
  --timeout MS      the program's time limit
  --stall           measure nothing, and check what the program does at its time limit
  --profile FOLDER  write a .cpuprofile there
  --under COMMAND   start the runtime through this, such as "strace -cf" or "perf record -g"`;

const LOADS: Record<string, () => Load> = {
  serial: receivers,
  modbus: modbusUnits,
  tcp: lineClients,
  http: httpClients,
};

const { values: flags, positionals: [name, runtimeName, ...ownFlags] } = parseArgs({
  allowPositionals: true,
  options: {
    peer: { type: "boolean" },
    "flat-out": { type: "boolean" },
    source: { type: "boolean", default: false },
    scale: { type: "string", default: "1" },
    timeout: { type: "string" },
    stall: { type: "boolean" },
    profile: { type: "string" },
    under: { type: "string" },
    help: { type: "boolean" },
  },
});
const runtime = RUNTIMES.find((runtime) => runtime === runtimeName);
const scale = Number(flags.scale);
if (!Object.hasOwn(LOADS, name) || runtime === undefined || !(scale > 0)) {
  console.error(HELP);
  process.exit(flags.help ? 0 : 2);
}

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const load = LOADS[name]();
const [command, ...args] = [
  ...flags.under?.split(" ") ?? [],
  runtime,
  ...runtimeFlags(runtime, flags.source),
  // Without it, Deno aborts the signal of every request that it has answered.
  ...runtime === "deno" ? ["--unstable-no-legacy-abort"] : [],
  ...flags.profile === undefined ? [] : [
    "--cpu-prof",
    `--cpu-prof-dir=${flags.profile}`,
    `--import=${path("./exit-on-signal.mjs")}`,
  ],
  ...ownFlags,
  path(`../../programs/${name}-${flags.peer ? "peer" : "pendant"}.mjs`),
  flags.timeout ?? String(load.timeout),
  ...load.args,
];

// A user's Node has no compile cache unless it is asked for one.
const env = { ...process.env, NODE_COMPILE_CACHE: undefined, NODE_NO_WARNINGS: "1" };
const started = performance.now();
const child = spawn(command, args, { env, stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => child.kill("SIGKILL"));
process.on("SIGTERM", () => process.exit(1));
const ended = once(child, "exit");

async function measure(): Promise<{ pid: number; figures: Record<string, number> }> {
  const output = createInterface(child.stdout)[Symbol.asyncIterator]();
  // Under another command, the program is not this process's child, so it gives its own pid.
  let ready: string;
  do ready = (await output.next()).value ?? await new Promise(() => {}); while (ready[0] !== "{");
  const program = { ...JSON.parse(ready), output, started };
  const figures = flags.stall
    ? await load.stall(program).then(() => ({}))
    : await drive(load, program, { isPaced: !flags["flat-out"], scale });
  return { pid: program.pid, figures };
}

const { pid, figures } = await Promise.race([
  measure(),
  ended.then(([code, signal]) => Promise.reject(new Error(`It ended early: ${signal ?? code}`))),
]);
process.kill(pid, flags.profile === undefined ? "SIGKILL" : "SIGUSR2");
await ended;
console.log(JSON.stringify({ figures, deviation: 0 }));
process.exit();
