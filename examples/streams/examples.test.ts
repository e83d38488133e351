import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram } from "../../test-support/runtime.ts";

const OUTPUTS = {
  "await-read": ["Water level: 37 cm"],
  "await-write": ["Write: accepted", "River profile: calm by the east bank"],
  "blocks": ["Blocks: 3"],
  "lines": ["Lines: 3"],
  "timeout": ["First read: timeout", "Second read: PONG"],
  "ownership": ["Result after its owner returned: data", "Released after the work: true"],
  "cancel": ["Task: CancelledError", "Next read: 8", "Released: true"],
  "length-prefixed": ["timeout", "1 2 3", "9"],
  "cobs": ["17 34 0 51", "corrupt", "0"],
};

for (const [name, lines] of Object.entries(OUTPUTS)) {
  test(`the ${name} example prints what it should`, async () => {
    const ending = await runProgram(new URL(`./${name}.ts`, import.meta.url));
    assert.deepEqual(ending, { code: 0, stdout: `${lines.join("\n")}\n`, stderr: "" });
  });
}
