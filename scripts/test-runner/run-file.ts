import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempDisposableSync, openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import process from "node:process";
import { type OLDER, olderRuntime, TESTABLE } from "../older-runtimes.ts";
import { parseJunit, type Result, withLog } from "./results.ts";

export interface Limits {
  readonly testMs: number;
  /** Ends what a test's own timeout cannot: a busy loop, a stuck import or hook, a leaked timer. */
  readonly fileMs: number;
}

/** Stands for Node on the built packages. */
export const BUILT = "built";

/** Stands for Deno with only the permissions that the manual names for sockets and processes. */
export const LIMITED = "limited";
/** The tests make sockets in the first folder, and look for their peer programs in the last. */
const READABLE = [tmpdir(), ".", "/usr/sbin", ...process.env.PATH!.split(delimiter)];
const LIMITED_FLAGS = ["net", "run", "env", `read=${READABLE.join()}`, `write=${tmpdir()}`]
  .map((permission) => `--allow-${permission}`);

const SOURCE = "--conditions=pendant-source";

/** Each runtime's arguments, given where its JUnit report goes. */
export const RUNTIMES: Record<string, (report: string, limits: Limits) => string[]> = {
  deno: (report) => [
    "test",
    "--allow-all",
    "--no-check",
    `--import-map=${join(import.meta.dirname!, "import-map.json")}`,
    `--junit-path=${report}`,
  ],
  bun: (report, { testMs }) => [
    "test",
    SOURCE,
    `--timeout=${testMs}`,
    `--preload=${join(import.meta.dirname!, "node-test.ts")}`,
    "--only-failures",
    "--reporter=junit",
    `--reporter-outfile=${report}`,
  ],
  node: (report, { testMs }) => [
    SOURCE,
    "--disable-warning=ExperimentalWarning",
    "--test",
    `--test-timeout=${testMs}`,
    "--test-reporter=spec",
    "--test-reporter-destination=stdout",
    "--test-reporter=junit",
    `--test-reporter-destination=${report}`,
  ],
};

/** Runs one test file in a process of its own, and gives its results and all that it printed. */
export async function runFile(
  runtime: string,
  file: string,
  limits: Limits,
): Promise<{ results: Result[]; output: string }> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "pendant-test-"));
  const [report, log, output] = ["report", "log", "output"].map((n) => join(folder.path, n));
  // A pipe would stay open for as long as any process that a test left behind.
  const descriptor = openSync(output, "a");
  const { command, kind, env } = TESTABLE.includes(runtime)
    ? olderRuntime(runtime as keyof typeof OLDER)
    : runtime === BUILT
    ? { command: "node", kind: "node", env: { PENDANT_TEST_BUILT: "1" } }
    : runtime === LIMITED
    ? { command: "deno", kind: "deno", env: {} }
    : { command: runtime, kind: runtime, env: {} };
  const args = RUNTIMES[kind](report, limits).filter((arg) => runtime !== BUILT || arg !== SOURCE)
    .flatMap((arg) => runtime === LIMITED && arg === "--allow-all" ? LIMITED_FLAGS : arg);
  const child = spawn(command, [...args, `./${file}`], {
    stdio: ["ignore", descriptor, descriptor],
    env: {
      ...process.env,
      ...env,
      // Node runs no tests if it takes itself for a part of another test run.
      NODE_TEST_CONTEXT: undefined,
      PENDANT_TEST_LOG: log,
      PENDANT_TEST_TIMEOUT_MS: String(limits.testMs),
    },
    timeout: limits.fileMs,
    // Node runs the file in a second process, which it must be given the chance to end.
    killSignal: kind === "node" ? "SIGTERM" : "SIGKILL",
  });
  closeSync(descriptor);
  const [code, signal] = await once(child, "exit");

  const read = (path: string): string => readFileSync(path, { encoding: "utf8", flag: "a+" });
  const results = withLog(parseJunit(read(report)), read(log));
  const fail = (name: string): number => results.push({ name, status: "failed" });
  if (child.killed) fail(`the file did not end within ${limits.fileMs} ms`);
  else if (code !== 0 && !results.some(({ status }) => status === "failed")) {
    fail(`the process ended with ${signal ?? `code ${code}`}`);
  } else if (results.length === 0) fail("the file reported no tests");
  return { results, output: read(output) };
}
