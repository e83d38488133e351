import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { sleep } from "@pendant/futures";
import { openPty } from "@pendant/hal";
import { runProgram } from "../../../test-support/runtime.ts";
import { startInShell } from "./shell.ts";
import { scratchDirectory } from "./support.ts";

const fixture = (name) => new URL(`./fixtures/${name}.ts`, import.meta.url);
const onLinux = { skip: process.platform !== "linux" };

for (const state of ["open", "closing"]) {
  test(`a signal keeps what a writer outside main had accepted, if it is ${state}`, async () => {
    using directory = scratchDirectory();
    const { code, stdout, stderr } = await runProgram(fixture("ending"), [state, directory.file()]);
    assert.deepEqual([code, stderr, statSync(directory.file()).size], [
      "SIGTERM",
      "",
      Number(stdout),
    ]);
  });
}

test("a signal ends a program whose writer is stuck, and the loss is printed", async () => {
  const { code, stdout, stderr } = await runProgram(fixture("ending"), ["stuck"]);
  assert.equal(code, "SIGTERM");
  assert.match(stderr, new RegExp(`could not deliver ${stdout} bytes`));
});

test("process.exit reports the bytes that it cuts off", async () => {
  using directory = scratchDirectory();
  const { code, stderr } = await runProgram(fixture("ending"), ["exit", directory.file()]);
  assert.match(stderr, /could not deliver 20000 bytes/);
  assert.equal(code, 1);
});

for (const [stream, fd] of [["stdout", 1], ["stderr", 2]]) {
  for (const target of ["a file at its limit", "/dev/full"]) {
    test(`${stream} throws on ${target}`, onLinux, async () => {
      using directory = scratchDirectory();
      const path = target === "/dev/full" ? target : directory.file();
      const line = `trap "" XFSZ; ulimit -f 64; exec "$@" ${fd}>"${path}"`;
      const child = startInShell(line, fixture("full-disk"), [stream]);
      assert.deepEqual(await once(child, "exit"), [9, null]);
    });
  }
}

for (const writer of ["left open", "disposed"]) {
  test(
    `SIGTERM ends a program whose terminal is not being read, if its writer is ${writer}`,
    onLinux,
    async () => {
      using directory = scratchDirectory();
      await using terminal = await openPty();
      const child = startInShell(`exec "$@" >${terminal.path} 2>&1`, fixture("terminal"), [
        directory.file(),
        writer,
      ]);
      const exited = once(child, "exit");
      for (let tries = 0; !existsSync(directory.file()) && tries < 2000; tries++) await sleep(10);
      process.kill(child.pid, "SIGTERM");
      // A disposal that loses output sets the exit code.
      assert.deepEqual(await exited, writer === "disposed" ? [1, null] : [null, "SIGTERM"]);
    },
  );
}
