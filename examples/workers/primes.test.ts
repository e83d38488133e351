import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram } from "../../test-support/runtime.ts";

test("the primes example counts, gives up on a slow job, and exits", async () => {
  assert.deepEqual(await runProgram(new URL("./primes.ts", import.meta.url)), {
    code: 0,
    stdout: "primes: 168, 1229, 9592\ngave up, and the worker is free again\n12 squared: 144\n",
    stderr: "",
  });
});
