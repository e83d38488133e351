// An installed `notify` and an abstract socket, which Debian's systemd does not use for a service.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needsProgram } from "../needs-program.ts";
import { install, newProject, pack, succeed } from "./support.ts";

/** Runs its arguments as a service, and prints the notification. */
const MANAGER = `
import os, socket, subprocess, sys
name = f"pendant-test-{os.getpid()}"
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("\\0" + name)
subprocess.run(sys.argv[1:], env={**os.environ, "NOTIFY_SOCKET": "@" + name}, check=True)
print(manager.recv(4096, socket.MSG_DONTWAIT).decode())
`;

const { path: python, skip } = needsProgram("python3");
const project = newProject();
install(project, ...pack());
writeFileSync(
  join(project, "ready.mjs"),
  'import { notify } from "@pendant/hal/systemd"; await notify("READY=1");',
);

for (const runtime of [["deno", "run", "--allow-ffi", "--allow-env"], ["bun"], ["node"]]) {
  test(`notify reaches an abstract name from ${runtime[0]}`, { skip }, () => {
    assert.equal(succeed([python, "-c", MANAGER, ...runtime, "ready.mjs"], project), "READY=1\n");
  });
}
