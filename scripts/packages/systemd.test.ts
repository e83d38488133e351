// The packed packages and the gateway under Debian's systemd and udev, and as a container's PID 1.
// All of it happens in guests of the kernel tests' harness, whose reports the tests then read.
import assert from "node:assert/strict";
import { chmodSync, cpSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { REQUEST, USB_SERIAL_NUMBER } from "../../packages/hal/test/kernel/harness/requests.ts";
import { runScript } from "../../packages/hal/test/kernel/harness/run-script.ts";
import { systemdUserland, underSystemd } from "../../packages/hal/test/kernel/harness/systemd.ts";
import { install, newProject, pack, succeed } from "./support.ts";

const RUNTIMES = ["deno", "bun", "node"];
const RUNNING = { ActiveState: "active", Result: "success", NRestarts: "0" };
const STOPPED = { ActiveState: "inactive", Result: "success" };
const KERNEL_MESSAGE = /^\[ *\d+\.\d+\] /;

const [project, debian] = [newProject(), newProject()];
const tarballs = pack();
let transcript = "";

before(async () => {
  install(project, ...tarballs);
  cpSync("scripts/packages/systemd", project, { recursive: true });
  for (const folder of ["src", "deploy"]) {
    cpSync(join("apps/gateway", folder), join(project, folder), { recursive: true });
  }
  for (const name of RUNTIMES) {
    cpSync(realpathSync(join("node_modules/.bin", name)), join(project, "bin", name));
  }
  const build = (...flags) => succeed(["bun", "build", "src/main.ts", ...flags], project);
  build("--compile", "--outfile=bin/pendant-gateway");
  // Deno and Node would be slow to strip the types on an emulated processor.
  build("--target=node", "--packages=external", "--outfile=gateway.js");

  const manual = readFileSync("docs/deploying.md", "utf8");
  writeFileSync(join(project, "manual.rules"), /```udev\n([^`]+)/.exec(manual)[1]);
  const changes = manual.match(
    /(?<=`)(DeviceAllow|SupplementaryGroups|RestrictAddressFamilies)=[^`]+/g,
  );
  writeFileSync(join(project, "manual.settings"), changes.join("\n"));
  chmodSync(project, 0o755);

  const files = systemdUserland(debian);
  await Promise.all([
    runInGuest(underSystemd(scriptOf("library", "devices")), files),
    runInGuest(underSystemd(scriptOf("gateway")), files),
    runInGuest(scriptOf("container")),
  ]);
});

function scriptOf(...parts: string[]): string {
  return `REQUEST="${REQUEST}" USB_SERIAL_NUMBER=${USB_SERIAL_NUMBER}\n` +
    ["support", ...parts].map((part) => `. /project/${part}.sh\n`).join("");
}

async function runInGuest(script: string, files?: Map<string, string>): Promise<void> {
  let printed = "";
  const onLine = (line: string) => printed += `${line}\n`;
  // On timed guests, a busy host does not starve a service of the time to feed its watchdog.
  await runScript(script, { project, files, isTimed: true, onLine });
  transcript += printed;
}

/** The lines that the guest reported under `name`, from a command that ended with `status`. */
function report(name: string, status = 0): string[] {
  const found = new RegExp(`^== ${name}\\n([^]*?)^status (\\d+)$`, "m").exec(transcript);
  assert.ok(found, `The guest did not report "${name}". It printed:\n${transcript}`);
  assert.equal(Number(found[2]), status, found[0]);
  return found[1].split("\n").filter((line) => line !== "" && !KERNEL_MESSAGE.test(line));
}

function assertProperties(name: string, expected: Record<string, string>): void {
  const actual = Object.fromEntries(report(name).map((line) => line.split(/=(.*)/, 2)));
  assert.partialDeepStrictEqual(actual, expected);
}

for (const runtime of RUNTIMES) {
  test(`on ${runtime}, a service is ready when it says so, and its status stays text`, () => {
    assertProperties(`${runtime} ready`, { ...RUNNING, StatusText: "life 1 MAINPID=1" });
  });

  test(`on ${runtime}, the watchdog restarts a service whose check fails or that is stuck`, () => {
    assertProperties(`${runtime} restarted`, { ...RUNNING, NRestarts: "2" });
    const events = report(`${runtime} journal`)
      .flatMap((line) => line.match(/(?<=^service: ).*|Failed with result '\w+'/) ?? []);
    assert.deepEqual(events, [
      "life 1",
      "outlived the timeout, and now fails its check",
      "Failed with result 'watchdog'",
      "life 2",
      "stuck",
      "Failed with result 'watchdog'",
      "life 3",
      "cleaned up",
    ]);
  });

  test(`on ${runtime}, a clean stop is not marked failed`, () => {
    assertProperties(`${runtime} stopped`, STOPPED);
  });

  const gateway = `gateway ${runtime}`;

  test(`on ${runtime}, the gateway works under its unit, with no privileges`, () => {
    assertProperties(`${gateway} ready`, { ...RUNNING, StatusText: "Reading /dev/nmea" });
    assert.match(
      report(`${gateway} confinement`).join(" "),
      /^Uid:(\t[1-9]\d*){4} CapBnd:\t0+ NoNewPrivs:\t1 Seccomp:\t2$/,
    );
    assert.deepEqual(report(`${gateway} relay`), ["$GPTXT,1*52"]);
  });

  test(`on ${runtime}, the gateway feeds the watchdog, and stops cleanly with its summary`, () => {
    assert.deepEqual(report(`${gateway} fed`), []);
    assertProperties(`${gateway} later`, RUNNING);
    assertProperties(`${gateway} stopped`, STOPPED);
    assert.match(report(`${gateway} journal`).join("\n"), /: sentences [12], bad lines 0/);
  });

  test(`on ${runtime}, PID 1 with no shell uses a port and a child, and cleans up at SIGTERM`, () => {
    assert.deepEqual(report(`${runtime} container`, 143), [
      "pid 1, shell false",
      "notified false",
      "echo hello",
      "waiting",
      "child ended by SIGTERM",
    ]);
  });
}

test("systemd finds no fault in the gateway's unit, and rates its exposure at 2.0 or less", () => {
  assert.deepEqual(report("verify"), []);
  assert.match(report("security").at(-1), /Overall exposure level/);
});

test("the udev rule names the adapter, and hides it from ModemManager", () => {
  assertProperties("udev properties", { DEVNAME: "/dev/ttyUSB0", ID_MM_DEVICE_IGNORE: "1" });
  assert.deepEqual(report("udev device"), ["dialout 660"]);
});

test("the gateway reads a replugged adapter with no restart", () => {
  assert.deepEqual(report("replugged relay"), ["$GPTXT,1*52"]);
  assertProperties("replugged", RUNNING);
});

test("the gateway's unit keeps it from other devices of its group, and it is then not ready", () => {
  assert.deepEqual(report("other device"), ["dialout 660"]);
  assert.match(report("other start", 1).join("\n"), /failed/);
  assert.match(report("other journal").join("\n"), /Cannot open \/dev\/ttyS0 \(EPERM\)/);
});

test("the manual's udev rules and changes to the unit let a service reach other devices", () => {
  assert.deepEqual(report("devices"), [
    "opened gpiochip",
    "opened i2c-",
    "opened spidev",
    "opened can",
    "opened pwm with period 1000000",
  ]);
});
