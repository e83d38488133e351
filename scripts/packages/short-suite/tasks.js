import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { channel, Mutex } from "@pendant/sync";
import { all, main, never, race, scope, sleep, withTimeout } from "@pendant/task";

async function aTimeoutCancelsAnAsyncFunction() {
  const log = [];
  const stuck = async () => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    try {
      await never();
    } finally {
      await sleep(1);
      log.push("cleaned up");
    }
  };
  await assert.rejects(async () => await withTimeout(stuck, 20), { name: "TimeoutError" });
  assert.deepEqual(log, ["cleaned up"]);
}

async function aFailureCancelsItsSiblingsAndFreesTheirLocks() {
  const mutex = new Mutex();
  const holder = scope(function* (s) {
    s.use(yield* mutex.lock());
    yield* never();
  });
  const failing = async () => {
    await sleep(1);
    throw new RangeError();
  };
  await assert.rejects(async () => await all([holder, failing]), RangeError);
  await scope(async (s) => void s.use(await mutex.lock()));
}

async function aReceiveThatLosesARaceTakesNothing() {
  const { sender, receiver } = channel(1);
  await race([async () => await receiver.receive(), sleep(1)]);
  await sender.send("kept");
  assert.equal(await receiver.receive(), "kept");
}

async function sigtermRunsTheCleanup() {
  const flags = "Deno" in globalThis ? ["run", "--allow-all"] : [];
  const child = spawn(process.execPath, [...flags, "service.js"]);
  const [ended, errors] = [once(child, "exit"), text(child.stderr)];
  let output = "";
  for await (const chunk of child.stdout) {
    if (output === "") process.kill(child.pid, "SIGTERM");
    output += chunk;
  }
  await ended;
  assert.deepEqual([output, await errors], ["ready\ncleaned up\n", ""]);
}

await main(async () => {
  await aTimeoutCancelsAnAsyncFunction();
  await aFailureCancelsItsSiblingsAndFreesTheirLocks();
  await aReceiveThatLosesARaceTakesNothing();
  await sigtermRunsTheCleanup();
});
console.log("passed");
