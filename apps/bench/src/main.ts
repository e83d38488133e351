import { globSync } from "node:fs";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { publish, report, writeResults } from "./report/write.ts";
import { type Line, linesOf, type Samples } from "./results.ts";
import { type Row, type Runtime, RUNTIMES } from "./row.ts";
import { takeSample } from "./sample.ts";

const HELP = `Times Pendant beside its peers, each contender in a process of its own.

  --quick            the headline rows, one short round
  --runtime NAME     deno, bun or node; may be repeated (default: all three)
  --row REGEX        only the rows whose name matches
  --contender REGEX  only the contenders whose name matches
  --rounds N         processes for each figure (default: 3)
  --source           run the sources, not the built packages
  --std MAP          add @std/async on Deno, through an import map: deno.json takes it from JSR
  --out FOLDER       where results.json and the chart go (default: apps/bench/results)
  --publish          rewrite the figures in docs/performance.md, and the README's chart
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
      publish: { type: "boolean" },
      list: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  const rounds = Number(values.rounds ?? (values.quick ? 1 : 3));
  if (!Number.isInteger(rounds) || rounds < 1) refuse("--rounds takes a whole number above 0.");
  const runtimes = RUNTIMES.filter((runtime) => values.runtime.includes(runtime));
  if (runtimes.length < new Set(values.runtime).size) refuse("--runtime takes deno, bun or node.");
  const [row, contender] = [new RegExp(values.row, "i"), new RegExp(values.contender, "i")];
  return { ...values, rounds, runtimes, row, contender };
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

/** A row, and the file in which each of its contenders is found. */
interface Entry {
  readonly row: Row;
  readonly files: Map<string, string>;
}

/** A row that comes again in a later file adds its contenders to the first. */
async function loadRows(): Promise<Entry[]> {
  const paths = globSync(folder("./rows/*.ts")).sort();
  if (flags.std !== undefined) paths.push(folder("../std/rows.ts"));
  const entries = new Map<string, Entry>();
  for (const file of paths.map((path) => pathToFileURL(path).href)) {
    for (const row of (await import(file)).rows as Row[]) {
      const { row: first, files } = entries.get(row.name) ?? { row, files: new Map() };
      for (const name of Object.keys(row.contenders)) {
        if (flags.contender.test(name)) files.set(name, file);
      }
      entries.set(row.name, { row: { ...first, only: { ...first.only, ...row.only } }, files });
    }
  }
  return [...entries.values()].filter(({ row, files }) =>
    files.size > 0 && flags.row.test(row.name) && (row.headline || !flags.quick)
  );
}

/** Contenders take turns, so that a slow spell of the machine falls on all of them alike. */
function measure({ row, files }: Entry, runtime: Runtime, samples: Samples): void {
  const settings = { ms: flags.quick ? 50 : 150, fromSource: flags.source, importMap: flags.std };
  const turns = new Map([...files].filter(([name]) => row.only?.[name]?.includes(runtime) ?? true));
  for (let round = 0; round < flags.rounds; round++) {
    for (const [contender, file] of turns) {
      try {
        const sample = takeSample(runtime, { ...settings, file, row: row.name, contender });
        ((samples[runtime] ??= {})[contender] ??= []).push(sample);
      } catch (error) {
        console.error(`${contender} failed on ${runtime}: ${(error as Error).message}`);
        turns.delete(contender);
        process.exitCode = 1;
      }
    }
  }
}

const entries = await loadRows();
if (entries.length === 0) refuse("No row matches; --list names them.");
if (flags.list) {
  for (const { row, files } of entries) console.log(`${row.name}: ${[...files.keys()].join(", ")}`);
  process.exit(0);
}

const lines: Line[] = entries.flatMap((entry, index) => {
  console.error(`[${index + 1}/${entries.length}] ${entry.row.name}`);
  const samples: Samples = {};
  for (const runtime of flags.runtimes) measure(entry, runtime, samples);
  return linesOf(entry.row, samples);
});
const markdown = report(lines, flags.rounds);
console.log(`\n${markdown}`);
writeResults(lines, flags.out);
if (flags.publish) publish(lines, markdown);
