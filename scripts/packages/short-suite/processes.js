import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { openProcess } from "@pendant/streams/process";
import { main, scope } from "@pendant/task";

await main(async () => {
  await scope(async (s) => {
    const child = s.use(await openProcess("sh", ["-c", "cat; exit 3"]));
    await child.stdin.write("21.");
    assert.equal((await child.stdout.readLine({ timeout: 20 })).status, "timeout");
    await child.stdin.write("5\n");
    assert.equal((await child.stdout.readLine()).data, "21.5");
    await child.stdin.close();
    assert.equal((await child.wait()).code, 3);
  });

  // The end of its scope stops a child.
  const sleeper = await scope(async (s) => s.use(await openProcess("sleep", ["1000"])));
  assert.equal(existsSync(`/proc/${sleeper.pid}`), false);
  // Up to 2.6, Deno reports a signal as a shell does, in the code.
  const { code, signal } = await sleeper.wait();
  assert.deepEqual(
    [code, signal],
    /^2\.[56]\./.test(globalThis.Deno?.version.deno) ? [143, null] : [null, "SIGTERM"],
  );

  await assert.rejects(async () => await openProcess("./absent"), { code: "ENOENT" });
});
console.log("passed");
