import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { contendersOf, type Entry, loadRows } from "./load-rows.ts";
import { publish, report } from "./report/write.ts";
import { linesOf, type Samples } from "./results.ts";
import { FRAMEWORKS, isPeer, type Runtime, RUNTIMES } from "./row.ts";
import { takeSample } from "./sample.ts";
import { describeSetting, load, save } from "./saved.ts";
import { stageStd, stdVersion } from "./std.ts";

const HELP = `Times Pendant beside its peers, each contender in a process of its own.

  --quick            a few rows, by yield* and by await, against the libraries, in two rounds
  --runtime NAME     deno, bun or node; may be repeated (default: all three)
  --row REGEX        only the rows whose name matches
  --contender REGEX  only the contenders whose name matches
  --rounds N         processes for each figure (default: 3)
  --source           run the sources, not the built packages
  --std FOLDER       add @std/async, from a checkout of github.com/denoland/std
  --out FOLDER       where results.json goes (default: apps/bench/results)
  --merge            keep the saved results of the rows that this run leaves out
  --resume SECONDS   measure what the saved results lack, and start no row after that long;
                     the exit code is 3 while rows are left
  --publish          rewrite the figures in the README and in docs/, from complete results
  --list             name the rows and their contenders`;

const folder = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

function refuse(message: string): never {
  console.error(`${message} See --help.`);
  process.exit(2);
}

function readFlags() {
  const { values } = parseArgs({
    options: {
      quick: { type: "boolean", default: false },
      runtime: { type: "string", multiple: true, default: [...RUNTIMES] },
      row: { type: "string", default: "" },
      contender: { type: "string", default: "" },
      rounds: { type: "string" },
      source: { type: "boolean", default: false },
      std: { type: "string" },
      out: { type: "string", default: folder("../results") },
      merge: { type: "boolean" },
      resume: { type: "string" },
      publish: { type: "boolean" },
      list: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  const rounds = Number(values.rounds ?? (values.quick ? 2 : 3));
  if (!Number.isInteger(rounds) || rounds < 1) refuse("--rounds takes a whole number above 0.");
  const runtimes = RUNTIMES.filter((runtime) => values.runtime.includes(runtime));
  if (runtimes.length < new Set(values.runtime).size) refuse("--runtime takes deno, bun or node.");
  const [row, contender] = [new RegExp(values.row, "i"), new RegExp(values.contender, "i")];
  const seconds = Number(values.resume ?? Infinity);
  if (!(seconds >= 0)) refuse("--resume takes a number of seconds.");
  const merge = values.merge || values.resume !== undefined;
  if ((merge || values.publish) && (values.quick || values.contender)) {
    refuse("--merge, --resume and --publish need whole rows: leave out --quick and --contender.");
  }
  if (values.publish && (values.source || values.std === undefined)) {
    refuse("--publish needs --std, and the built packages.");
  }
  if (values.std !== undefined && stdVersion(values.std) === undefined) {
    refuse(`--std takes a checkout of denoland/std, and ${values.std} has no async/deno.json.`);
  }
  return { ...values, seconds, merge, rounds, runtimes, row, contender };
}

let flags: ReturnType<typeof readFlags>;
try {
  flags = readFlags();
} catch (error) {
  refuse(`${(error as Error).message}.`);
}
if (flags.help) {
  console.log(HELP);
  process.exit(0);
}

const scratch = mkdtempSync(join(tmpdir(), "pendant-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
// Spares each Node process the stripping of types.
process.env.NODE_COMPILE_CACHE = join(scratch, "node");
if (flags.std !== undefined) {
  process.env.PENDANT_BENCH_STD = stageStd(flags.std, join(scratch, "std"));
}

function isChosen(name: string): boolean {
  const isQuick = name === "yield*" || name === "await" ||
    isPeer(name) && !FRAMEWORKS.includes(name);
  return flags.contender.test(name) && (isQuick || !flags.quick);
}

/** The contenders that have failed, which are not tried again. */
const failed = new Set<string>();

/** Gives each contender its sample of `round`, unless it has that already. */
function measure({ row, file }: Entry, samples: Samples, round: number): void {
  for (const runtime of flags.runtimes) {
    const own = samples[runtime] ??= {};
    for (const contender of contendersOf(row, runtime).filter(isChosen)) {
      const title = `${contender} failed in "${row.name}" on ${runtime}`;
      if (failed.has(title) || own[contender]?.length >= round) continue;
      try {
        const job = { file, row: row.name, contender, fromSource: flags.source };
        own[contender] = [...own[contender] ?? [], takeSample(runtime, row, job)];
      } catch (error) {
        console.error(`${title}: ${(error as Error).message}`);
        failed.add(title);
        delete own[contender];
        process.exitCode = 1;
      }
    }
  }
}

const entries = await loadRows();
const chosen = entries.filter(({ row }) =>
  flags.row.test(row.name) && (row.headline || !flags.quick) &&
  Object.keys(row.contenders).some(isChosen)
);
if (chosen.length === 0) refuse("No row matches; --list names them.");
if (flags.list) {
  for (const { row } of chosen) {
    console.log(`${row.name}: ${Object.keys(row.contenders).join("; ")}`);
  }
  process.exit(0);
}

const setting = describeSetting(flags);
const saved = flags.merge && load(flags.out) || { setting, rows: {} };
if (saved.setting !== setting) {
  refuse(
    `The saved results are from "${saved.setting}", and this run is "${setting}". ` +
      "Match it, or choose another --out.",
  );
}

function lacks({ row }: Entry, runtimes: readonly Runtime[], rounds = flags.rounds): boolean {
  return runtimes.some((runtime) =>
    contendersOf(row, runtime).some((name) =>
      (saved.rows[row.name]?.[runtime]?.[name]?.length ?? 0) < rounds
    )
  );
}

for (const { row } of flags.resume === undefined ? chosen : []) {
  for (const runtime of flags.runtimes) delete saved.rows[row.name]?.[runtime];
}
// Each round goes through every row, so that a slow spell of the machine spoils only one of a row's.
const left = Array.from({ length: flags.rounds }, (_, index) => index + 1).flatMap((round) =>
  chosen.filter((entry) => lacks(entry, flags.runtimes, round)).map((entry) => ({ entry, round }))
);
const end = performance.now() + flags.seconds * 1000;
while (left.length > 0 && performance.now() < end) {
  const { entry, round } = left.shift()!;
  console.error(`round ${round}: ${entry.row.name} (${left.length} to go)`);
  measure(entry, saved.rows[entry.row.name] ??= {}, round);
  save(flags.out, saved);
}
if (left.length > 0) process.exit(process.exitCode ?? 3);

const lines = entries.flatMap(({ row }) => linesOf(row, saved.rows[row.name] ?? {}));
console.log(`\n${report(lines, setting)}`);
if (flags.publish) {
  const lacking = entries.find((entry) => lacks(entry, RUNTIMES));
  if (lacking) refuse(`Nothing is published: "${lacking.row.name}" is incomplete. Use --resume.`);
  publish(lines, setting, folder("../../../"));
}
