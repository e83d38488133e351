import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runtime } from "../../../test-support/runtime.ts";

const onLinux = { skip: process.platform !== "linux" && "the load needs Linux" };
/** The benchmark itself always runs on Node. */
const onNode = { skip: onLinux.skip || runtime !== "node" && "it is the same on every runtime" };
const METRICS = ["CPU", "p99", "memory", "first byte"];

function run(script, ...args) {
  const path = fileURLToPath(new URL(`../src/${script}`, import.meta.url));
  const flags = ["--no-warnings", "--conditions=pendant-source"];
  return spawnSync("node", [...flags, path, "--source", ...args], {
    encoding: "utf8",
    timeout: 100_000,
  });
}

function measure(program, ...flags) {
  const { status, stdout, stderr } = run("whole/measure.ts", program, runtime, ...flags);
  equal(status, 0, stderr);
  return JSON.parse(stdout).figures;
}

/** A short run, with a time limit that no busy machine reaches. */
const BRIEF = ["--scale", "0.02", "--timeout", "100000"];

for (const program of ["serial", "modbus", "tcp", "http"]) {
  const hasPeer = runtime === "node" || program === "tcp" || program === "http";
  for (const side of hasPeer ? [[], ["--peer"]] : [[]]) {
    const title = `the ${program} program ${side.length ? "of the peer" : "on Pendant"}`;

    test(`${title} answers rightly`, onLinux, () => {
      const figures = measure(program, ...side, ...BRIEF);
      deepEqual(Object.keys(figures), METRICS);
      ok(Object.values(figures).every((value) => value > 0));
    });

    test(`${title} acts on its time limit`, onLinux, () => {
      deepEqual(measure(program, ...side, "--stall", "--timeout", "50"), {});
    });
  }
}

test("a wrong answer fails the measurement", onNode, () => {
  const spoil =
    "--import=data:text/javascript,JSON.stringify=(s=>v=>s(v.pid?v:[0]))(JSON.stringify)";
  const { status, stderr } = run(
    "whole/measure.ts",
    "http",
    "node",
    "--peer",
    ...BRIEF,
    "--",
    spoil,
  );
  notEqual(status, 0);
  match(stderr, /\[1,2,3\]/);
});

test("--resume adds to saved results, and --merge measures a row again", onNode, async () => {
  const { describeSetting, load, save } = await import("../src/saved.ts");
  const out = mkdtempSync(join(tmpdir(), "pendant-bench-"));
  const name = "whole: TCP line server, flat out";
  const earlier = { node: { await: [{ figures: { "": 1 }, deviation: 0 }] } };
  function bench(...flags) {
    const chosen = ["--row", name, "--runtime", "node", "--rounds", "1", "--out", out];
    const { status, stdout, stderr } = run("main.ts", ...chosen, ...flags);
    equal(status, 0, stderr);
    match(stdout, /the TCP server: CPU .*(met|missed)/);
    const { rows } = load(out);
    deepEqual(rows["ready future"], earlier);
    return rows[name].node;
  }
  try {
    const setting = describeSetting({ rounds: 1, source: true });
    save(out, { setting, rows: { "ready future": earlier } });
    const added = bench("--resume", "100");
    deepEqual(Object.keys(added), ["await", "node:net, readline"]);
    deepEqual(bench("--resume", "100"), added);
    const again = bench("--merge");
    equal(again.await.length, 1);
    notEqual(again.await[0].figures.CPU, added.await[0].figures.CPU);
  } finally {
    rmSync(out, { recursive: true });
  }
});
