import { deepEqual, doesNotMatch, equal, match, ok } from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { contendersOf, loadRows } from "../src/load-rows.ts";
import { targetTable } from "../src/report/targets.ts";
import { PAGES, publish } from "../src/report/write.ts";
import { linesOf } from "../src/results.ts";
import { isOwn, metricsOf, RUNTIMES } from "../src/row.ts";

const ROOT = fileURLToPath(new URL("../../../", import.meta.url));
const onLinux = { skip: process.platform !== "linux" && "some rows need Linux" };

// Gives the rows their @std/async contenders, which are never run here.
process.env.PENDANT_BENCH_STD = "absent";

/** The lines of every real row, with made-up samples in which Pendant wins only on Node. */
async function everyLine() {
  return (await loadRows()).flatMap(({ row }) => {
    const samplesOf = (runtime, contender) => {
      const cost = !isOwn(contender) ? 3 : runtime === "node" ? 1 : 6;
      const figures = Object.keys(metricsOf(row)).map((metric) => [metric, cost]);
      return [contender, [{ figures: Object.fromEntries(figures), deviation: 0 }]];
    };
    const byRuntime = RUNTIMES.map((runtime) => [
      runtime,
      Object.fromEntries(contendersOf(row, runtime).map((name) => samplesOf(runtime, name))),
    ]);
    return linesOf(row, Object.fromEntries(byRuntime));
  });
}

test("every target finds its rows", onLinux, async () => {
  const rows = targetTable(await everyLine()).split("\n").slice(2);
  const verdicts = rows.map((row) => row.match(/met|missed/g).length);
  // Three targets are for one runtime, and the other seventeen are for all.
  deepEqual(verdicts.sort(), [...Array(3).fill(1), ...Array(17).fill(3)]);
});

test("publishing fills a copy of the real pages, whole programs first", onLinux, async () => {
  const root = mkdtempSync(join(tmpdir(), "pendant-bench-"));
  try {
    for (const page of [...PAGES, "deno.json"]) cpSync(join(ROOT, page), join(root, page));
    publish(await everyLine(), "a test", root);
    const [readme, performance, results] = PAGES.map((page) => {
      const text = readFileSync(join(root, page), "utf8");
      for (const [part] of text.matchAll(/<!-- bench: .*?<!-- bench: end -->/gs)) {
        doesNotMatch(part, /NaN|undefined|not been published|missed/);
      }
      return text;
    });
    for (const page of [readme, performance]) {
      equal(page.match(/(\*\*0.50×\*\* \/ ){2}3.0×/g).length, 4 * 5);
      ok(page.indexOf("| HTTP fan-out") < page.indexOf("| the best library"));
      match(page, /Measured on a test/);
    }
    match(results, /Modbus polling, flat out: p99 \(µs\) +\| 6 against 3/);
    match(readFileSync(join(root, "docs/performance.svg"), "utf8"), /<circle/);
  } finally {
    rmSync(root, { recursive: true });
  }
});
