import assert from "node:assert/strict";
import { it } from "node:test";
import { openProcess } from "@pendant/streams/process";
import { commandFor } from "../../test-support/runtime.ts";

it("the program answers a request that is in flight at SIGTERM", async () => {
  const program = [...commandFor(new URL("./main.ts", import.meta.url)), "0"];
  await using child = await openProcess(program[0], program.slice(1), { stderr: "inherit" });
  const response = await fetch((await child.stdout.readLine()).data);
  child.kill("SIGTERM");
  assert.match(await response.text(), /^[\d.]+\n$/);
  assert.equal((await child.wait()).signal, "SIGTERM");
});
