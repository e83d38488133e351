// Prints what a CAN frame costs beside `socketcan`, in the guest that counts instructions:
// `npm run bench:can`. It compiles socketcan, and so needs g++ and python3.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { command } from "./harness/command.ts";
import { REQUEST } from "./harness/requests.ts";
import { project, runScript } from "./harness/run-script.ts";

const SOCKETCAN = "socketcan@4.3.1";
// Inside the project, which is all that the guest sees.
const folder = join("node_modules/.cache", SOCKETCAN);

if (!existsSync(join(project, folder, "node_modules/socketcan/build/Release/can.node"))) {
  // The pinned Node brings its own headers.
  const binaries = join(realpathSync(join(project, "node_modules/node")), "node_modules");
  process.env.npm_config_nodedir = join(binaries, `node-linux-${process.arch}`);
  command("npm", ["install", "--prefix", folder, SOCKETCAN], { cwd: project });
}

const PROGRAM = "packages/hal/test/programs/can-cost.ts";
const RUNS = [
  `node ${PROGRAM} socketcan /project/${folder}/`,
  `node --no-warnings ${PROGRAM} node`,
  `node --no-experimental-ffi ${PROGRAM} koffi`,
  `deno run --allow-all ${PROGRAM} deno`,
  `bun ${PROGRAM} bun`,
];
const script = [
  "set -e",
  "/sbin/ip link add vcan0 up type vcan",
  ...RUNS.map((run) => `${run} </dev/null`),
  `echo "${REQUEST}passed all"`,
];
const passed = await runScript(script.join("\n"), { isTimed: true });
process.exitCode = passed.length > 0 ? 0 : 1;
