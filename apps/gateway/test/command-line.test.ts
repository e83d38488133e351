import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runProgram } from "../../../test-support/runtime.ts";
import { parseFlags } from "../src/flags.ts";
import { Device, LINUX_ONLY, MAIN } from "./rig.ts";

async function assertRefused(args, expectedCode, pattern) {
  const { code, stdout, stderr } = await runProgram(MAIN, args);
  assert.deepEqual([code, stdout], [expectedCode, ""]);
  assert.match(stderr, /^gateway: .*\n$/);
  assert.match(stderr, pattern);
}

test("--help names every flag", async () => {
  const { code, stdout } = await runProgram(MAIN, ["--help"]);
  assert.equal(code, 0);
  assert.match(stdout, /--port PATH[^]*--baud RATE[^]*--silence MS[^]*--serve PORT[^]*--unchecked/);
});

test("with no host, udp:// hears every interface, but --serve stays on loopback", () => {
  const portOf = (text) => parseFlags(["--port", text]).ports[0].address;
  const serveOf = (text) => parseFlags(["--serve", text]).serve;
  assert.deepEqual(portOf("udp://:10110"), { host: "0.0.0.0", port: 10110 });
  assert.deepEqual(portOf("tcp://[::1]:2000"), { host: "::1", port: 2000 });
  assert.deepEqual(serveOf("10110"), { host: "127.0.0.1", port: 10110 });
  assert.deepEqual(serveOf(":10110"), { host: "127.0.0.1", port: 10110 });
  assert.deepEqual(serveOf("0.0.0.0:10110"), { host: "0.0.0.0", port: 10110 });
});

test("a bad flag gets one line that names it", async () => {
  await Promise.all([
    assertRefused(["--prot", "x"], 2, /--prot.* See --help/),
    assertRefused(["--port"], 2, /--port/),
    assertRefused(["--baud", "fast"], 2, /--baud takes a whole number/),
    assertRefused(["--port", "tcp://127.0.0.1"], 2, /--port takes a device, tcp:.*127\.0\.0\.1/),
    assertRefused(["--port", "tcp://me@127.0.0.1:1"], 2, /--port takes a device/),
    assertRefused(["--port", "rfc2217://[::1::1]:1"], 2, /--port takes a device/),
    assertRefused(["--serve", "65536"], 2, /--serve takes PORT or HOST:PORT/),
    assertRefused(["--send", "udp://plotter:10110"], 2, /--send takes udp:\/\/IP:PORT/),
    assertRefused(["gps.log"], 2, /gps\.log/),
  ]);
});

test(
  "a path that is no serial port gets one line, even after a good one",
  LINUX_ONLY,
  async (t) => {
    const { path } = await new Device(t).plugIn();
    await assertRefused(["--port", fileURLToPath(MAIN)], 1, /main\.ts.*not a serial port/);
    await assertRefused(["--port", path, "--port", `${path}2`], 1, /gps2.*no such device/);
  },
);

test("the demo shows a silence, a bad line and a reconnect, wherever it runs", async () => {
  const inMemory = new URL("./demo-in-memory.ts", import.meta.url);
  for (
    const { code, stdout, stderr } of await Promise.all(
      [MAIN, inMemory].map((file) => runProgram(file)),
    )
  ) {
    assert.equal(code, 0, stderr);
    const times = stdout.trim().split("\n").map((line) => JSON.parse(line).fields[4].at(-1));
    assert.equal(times.join(""), "01245678");
    assert.match(stderr, /silent[^]*bad line[^]*lost[^]*connected/);
    assert.match(stderr, /sentences 8, bad lines 1, silences \d+, reconnects 1\n$/);
  }
});
