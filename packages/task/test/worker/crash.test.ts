import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { WorkerError } from "@pendant/task/worker";
import { Flags } from "./flags.ts";
import { moduleOf, poolFor } from "./pools.ts";

test("a worker that exits fails its own job alone, and is replaced", async (t) => {
  const pool = poolFor(t);
  for (let round = 0; round < 3; round++) {
    const [set, sum, error, after] = await Promise.all([
      pool.run("echo", new Set([1])),
      pool.run("add", 1, 1),
      pool.run("exit").catch((thrown) => thrown),
      pool.run("add", 3, 4),
    ]);
    assert.deepEqual([set, sum, after], [new Set([1]), 2, 7]);
    assert.ok(error instanceof WorkerError);
    assert.equal(error.kind, "crash");
    assert.match(error.message, /exited with code 3/);
  }
});

const ON_LINUX = { skip: !existsSync("/proc/thread-self") };

async function isRemoved(folder: string) {
  for (let tries = 0; existsSync(folder) && tries < 2000; tries++) await delay(10);
  return !existsSync(folder);
}

for (const when of ["in", "before", "throwing"] as const) {
  for (const isTerminated of [false, true]) {
    const name = `a thread that is slow to exit (${when}) ends, terminated: ${isTerminated}`;
    test(name, ON_LINUX, async (t) => {
      const [pool, flags] = [poolFor(t), new Flags()];
      const folder = await pool.run("threadFolder");
      const ending = pool.run("exitSlowly", flags.memory, when).catch((thrown) => thrown);
      await flags.until("started");
      if (isTerminated) await pool.terminate();
      assert.ok(await ending instanceof WorkerError);
      assert.ok(await isRemoved(folder));
    });
  }
}

test("a thread that throws twice in one turn ends, with the first error", ON_LINUX, async (t) => {
  const pool = poolFor(t);
  const folder = await pool.run("threadFolder");
  await assert.rejects(async () => await pool.run("throwTwice"), /crashed: first/);
  assert.ok(await isRemoved(folder));
});

for (const name of ["throwFromTimer", "leaveRejection"] as const) {
  test(`the uncaught error of ${name} is the cause of its job's failure`, async (t) => {
    const pool = poolFor(t);
    const error = await pool.run(name).catch((thrown) => thrown);
    assert.ok(error instanceof WorkerError);
    assert.equal(error.kind, "crash");
    assert.match(error.message, /crashed: from a /);
    assert.ok(error.cause instanceof RangeError);
    assert.match(error.cause.stack!, /jobs\.ts/);
    assert.equal(await pool.run("add", 3, 4), 7);
  });
}

test("the crash of an idle worker goes to onError, and costs no job", async (t) => {
  const errors: unknown[] = [];
  const pool = poolFor(t, { onError: (error) => errors.push(error) });
  const flags = new Flags();
  await pool.run("exitOnceIdle", flags.memory);
  flags.set("released");
  while (errors.length === 0) await delay(1);
  assert.equal(await pool.run("add", 3, 4), 7);
  assert.deepEqual(errors.map((error) => (error as WorkerError).kind), ["crash"]);
});

for (const ending of ["throw new Error('no device')", "process.exit(1)"]) {
  test(`a module that does ${ending} fails every job, and is tried once a time`, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "pendant-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const [module, log] = [join(folder, "jobs.mjs"), join(folder, "loads")];
    writeFileSync(
      module,
      `import { appendFileSync, readFileSync } from "node:fs";
      import process from "node:process";
      appendFileSync(${JSON.stringify(log)}, "x");
      if (readFileSync(${JSON.stringify(log)}).length === 1) ${ending};
      export const add = (a, b) => a + b;`,
    );
    const pool = poolFor(t, { maxQueue: 100 }, pathToFileURL(module));
    const jobs = Array.from({ length: 300 }, () => pool.run("add", 1, 1).catch((e) => e.kind));
    assert.deepEqual(new Set(await Promise.all(jobs)), new Set(["load"]));
    await delay(100);
    assert.equal(readFileSync(log, "utf8"), "x");
    assert.equal(await pool.run("add", 3, 4), 7);
  });
}

test("a load failure names the module and keeps the cause", async (t) => {
  const missing = poolFor(t, { size: 2 }, new URL("./missing.ts", import.meta.url));
  await assert.rejects(missing.run("add", 1, 1).then(), ({ message }: Error) => {
    return /could not load .*missing\.ts/.test(message) && !message.includes("data:");
  });
  const broken = poolFor(t, {}, moduleOf("throw Object.assign(new Error('no'), { code: 7 })"));
  const { cause } = await broken.run("add", 1, 1).catch((error) => error);
  assert.equal(cause.code, 7);
});
