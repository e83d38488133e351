import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { timeout } from "@pendant/futures";
import { openGpio, openI2c, openSpi } from "@pendant/hal";
import { runProgram } from "../../../test-support/runtime.ts";
import { loadSys, replaceSys } from "../src/sys/sys.ts";

const skip = process.platform !== "linux" && "real devices need Linux";

for (const open of [openGpio, openI2c, openSpi]) {
  test(
    `${open.name} always names a missing path and a plain file, and leaks nothing`,
    { skip },
    async (t) => {
      const folder = mkdtempSync(join(tmpdir(), "pendant-"));
      t.after(() => rmSync(folder, { recursive: true }));
      const [missing, plain] = [join(folder, "missing"), join(folder, "plain")];
      writeFileSync(plain, "");
      const before = readdirSync("/proc/self/fd").length;
      for (let round = 0; round < 1000; round++) {
        for (
          const [path, kind, code] of [[missing, "not-found", "ENOENT"], [
            plain,
            "wrong-device",
            "ENOTTY",
          ]]
        ) {
          await assert.rejects(async () => await open(path), {
            kind,
            code,
            path,
            operation: "open",
          });
        }
      }
      // The test runner opens and closes a few of its own.
      assert.ok(readdirSync("/proc/self/fd").length < before + 100);
    },
  );
}

test("a transfer's errno comes back from its thread, and an idle bus lets the process end", {
  skip,
}, async () => {
  assert.deepEqual(await runProgram(new URL("./programs/idle-bus.ts", import.meta.url)), {
    code: 0,
    stdout: "unsupported ENOTTY\n",
    stderr: "",
  });
});

test(
  "an open that is dropped while its thread starts closes the device at once",
  { skip },
  async () => {
    const real = loadSys("/dev/null");
    let closes = 0;
    using _ = replaceSys({ ...real, ioctl: () => 0, close: (fd) => (closes++, real.close(fd)) });
    assert.equal((await timeout(openI2c("/dev/null"), 0)).ok, false);
    assert.equal(closes, 1);
  },
);
