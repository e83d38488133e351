import assert from "node:assert/strict";
import { workerReader } from "@pendant/streams/worker";
import { main, race, scope, sleep } from "@pendant/task";
import { transfer, WorkerPool } from "@pendant/task/worker";

const jobs = new URL("./jobs.js", import.meta.url);

await main(scope(async (s) => {
  const pool = s.use(new WorkerPool(jobs, { size: 1 }));
  assert.equal(await pool.run("add", 1, 2), 3);
  await assert.rejects(async () => await pool.run("fail"), { name: "RangeError", code: "FAR" });

  const bytes = new Uint8Array(100_000).fill(7, 0, 1);
  assert.equal((await pool.run("reverse", transfer(bytes))).at(-1), 7);
  assert.equal(bytes.length, 0);

  // A cancel waits for the job's cleanup.
  const state = new Int32Array(new SharedArrayBuffer(4));
  await race([pool.run("hold", state), async () => {
    while (Atomics.load(state, 0) === 0) await sleep(1);
  }]);
  assert.equal(state[0], 2);

  await assert.rejects(async () => await pool.run("exit"), { kind: "crash" });
  assert.equal(await pool.run("throughAPort", "hello"), "hello");

  const common = s.use(new WorkerPool(new URL("./jobs.cjs", import.meta.url)));
  assert.equal(await common.run("double", 21), 42);

  const reader = s.use(workerReader(jobs, { name: "sensor", args: ["21.5\n"] }));
  assert.equal((await reader.readLine()).data, "21.5");

  const absent = new URL("./absent.js", import.meta.url);
  const isClear = ({ kind, message }) =>
    kind === "load" && /cannot find module|module not found/i.test(message) &&
    !message.includes("base64");
  await assert.rejects(async () => await s.use(new WorkerPool(absent)).run("add"), isClear);
  await assert.rejects(async () => await s.use(workerReader(absent)).read(), isClear);
}));
console.log("passed");
