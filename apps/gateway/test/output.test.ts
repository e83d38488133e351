import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import process from "node:process";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openPty } from "@pendant/hal";
import { startInShell } from "../../../packages/streams/test/shell.ts";
import { connected, Device, Gateway, LINUX_ONLY, MAIN } from "./rig.ts";

test("an output that is not read slows the port, and nothing is lost", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  await device.sendUntilStalled();
  await gateway.listen().prints(device.sent);
  gateway.assertPrinted(device.sent);
});

test("a closed output ends it with one line and a summary", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  gateway.child.stdout.destroy();
  const talking = setInterval(() => device.pty.tryWrite("$PMTK220,1000*1F\r\n"), 10);
  t.after(() => clearInterval(talking));
  assert.equal(await gateway.ended, 1);
  assert.match(gateway.stderr, /: sentences .*\ngateway: Cannot write to standard output .*\n$/);
});

/** Stops a gateway whose every buffer is full. It must still print all that it had taken. */
async function losesNothing({ device, gateway }, signal, code) {
  const taken = await device.sendUntilStalled();
  signal();
  await delay(200);
  assert.equal(await gateway.listen().ended, code, gateway.stderr);
  const printed = gateway.messages.length;
  assert.ok(printed >= taken, `It took ${taken} sentences, but printed ${printed}.`);
  gateway.assertPrinted(printed);
  assert.match(gateway.stderr, new RegExp(`: sentences ${printed}, bad lines 0,.*\n$`));
}

for (const name of ["SIGINT", "SIGTERM"]) {
  test(`${name} writes out everything that was read, then a summary`, LINUX_ONLY, async (t) => {
    const rig = await connected(t);
    await losesNothing(rig, () => rig.gateway.signal(name), name);
  });
}

test("a second signal ends it even though its output is stuck", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  await device.sendUntilStalled();
  gateway.signal("SIGINT");
  const exited = new Promise((resolve) => gateway.child.once("exit", (_, by) => resolve(by)));
  await delay(200);
  gateway.signal("SIGTERM");
  assert.ok(["SIGINT", "SIGTERM"].includes(await exited));
  await gateway.listen().ended;
  assert.doesNotMatch(gateway.stderr, /not being read/);
});

test("signals still work while its terminal is not being read", LINUX_ONLY, async (t) => {
  await using terminal = await openPty();
  const device = await new Device(t).plugIn();
  const start = (args) => startInShell(`exec "$@" >${terminal.path} 2>&1`, MAIN, args);
  const gateway = new Gateway(t, ["--port", device.path, "--silence", "50"], start);
  await terminal.readUntil("connected");
  await device.sendUntilStalled();
  gateway.signal("SIGTERM");
  await delay(700);
  gateway.signal("SIGINT");
  assert.equal(await gateway.ended, "SIGINT");
});

/** The set-up is skipped, since the suite is running from what it installed. */
function npmStart(args) {
  const cwd = fileURLToPath(new URL("../../..", import.meta.url));
  return spawn("npm", ["start", "-s", "--ignore-scripts", "--", ...args], { cwd, detached: true });
}

test("under npm start, SIGTERM to npm alone loses nothing", LINUX_ONLY, async (t) => {
  const rig = await connected(t, [], npmStart);
  await losesNothing(rig, () => rig.gateway.signal("SIGTERM"), "SIGTERM");
});

test("under npm start, Ctrl-C to the process group loses nothing", LINUX_ONLY, async (t) => {
  const rig = await connected(t, [], npmStart);
  await losesNothing(rig, () => process.kill(-rig.gateway.child.pid, "SIGINT"), "SIGINT");
});
