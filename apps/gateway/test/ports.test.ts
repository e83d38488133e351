import assert from "node:assert/strict";
import { test } from "node:test";
import { formatSentence } from "../src/nmea.ts";
import { connected, Device, Gateway, LINUX_ONLY } from "./rig.ts";

test("each port's sentences are printed as JSON under its own path", LINUX_ONLY, async (t) => {
  const [first, second] = [await new Device(t).plugIn(), await new Device(t).plugIn()];
  const flags = ["--port", first.path, "--port", second.path, "--baud", "9600"];
  const gateway = new Gateway(t, flags).listen();
  await gateway.says(/connected[^]*connected/);
  await second.pty.write(formatSentence("GNRMC,1,,A"));
  await gateway.prints(1);
  await first.pty.write(formatSentence("PGRME,15.0,M"));
  await gateway.prints(2);
  assert.deepEqual(gateway.messages, [
    { port: second.path, talker: "GN", type: "RMC", fields: ["1", "", "A"] },
    { port: first.path, talker: "P", type: "GRME", fields: ["15.0", "M"] },
  ]);
});

test("bad lines are counted and spoil no others, whatever the endings", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  const sentence = (number) => formatSentence(`GPTXT,${number}`).trimEnd();
  await device.pty.write(`${sentence(0)}\n$GPTXT,9*00\r\n\r\n${sentence(1)}\r`);
  await device.pty.write(Uint8Array.of(0xb5, 0x62, 0, 0xff, 0x03, 0xe2, 0x0a));
  // An overlong line comes in pieces, and this sentence lies across two.
  await device.pty.write(`${"x".repeat(4090)}${sentence(2)}\n${sentence(3)}\r\n`);
  await gateway.listen().prints(4);
  await gateway.stop();
  gateway.assertPrinted(4);
  assert.match(gateway.stderr, /sentences 4, bad lines 3,/);
  assert.equal(gateway.stderr.match(/skipped a bad line/g).length, 2);
});

test(
  "a silence is reported, and the sentence that it split arrives whole",
  LINUX_ONLY,
  async (t) => {
    const { device, gateway } = await connected(t, ["--silence", "50"]);
    const line = formatSentence("GPTXT,0");
    await gateway.says(/silent: no line for 50 ms/);
    await device.pty.write(line.slice(0, 6));
    await device.pty.flush();
    await new Promise((resolve) => setTimeout(resolve, 200));
    await device.pty.write(line.slice(6));
    await gateway.listen().prints(1);
    await gateway.says(/connected\n.*silent.*\n.*talking again/);
    gateway.assertPrinted(1);
  },
);

test("an unplugged port is tried at growing intervals, until it is back", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  await device.send(5);
  await device.pty.write("$GPTXT,cut o");
  await device.pty.flush();
  device.unplug();
  await gateway.listen().says(/lost[^]*(trying again[^]*){4}/);
  const delays = [...gateway.stderr.matchAll(/again in (\d+) ms/g)].map(([, ms]) => Number(ms));
  assert.ok(delays[3] > delays[0], gateway.stderr);

  await device.plugIn();
  await device.send(5);
  await gateway.prints(10);
  await gateway.stop();
  gateway.assertPrinted(10);
  assert.match(gateway.stderr, /sentences 10, bad lines 1, silences \d+, reconnects 1/);
});

test("one port's unplug does not disturb another, nor a stop", LINUX_ONLY, async (t) => {
  const other = await new Device(t).plugIn();
  const { device, gateway } = await connected(t, ["--port", other.path]);
  other.unplug();
  await gateway.says(/trying again/);
  await device.send(3);
  await gateway.listen().prints(3);
  assert.equal(await gateway.stop(), "SIGTERM");
  assert.equal(gateway.stderr.match(/: sentences \d/g).length, 2);
});

test("a sentence with no checksum is skipped, and the cause is named", LINUX_ONLY, async (t) => {
  const { device, gateway } = await connected(t);
  await device.pty.write(`$IIMTW,17.5,C\r\n$IIMTW,17.6,C\r\n${formatSentence("GPTXT,0")}`);
  await gateway.listen().prints(1);
  await gateway.stop();
  gateway.assertPrinted(1);
  assert.equal(gateway.stderr.match(/no checksum.*--unchecked/g).length, 1);
});

test(
  "--unchecked passes it on, marked, but not one that is wrong or cut off",
  LINUX_ONLY,
  async (t) => {
    const { device, gateway } = await connected(t, ["--unchecked"]);
    await device.pty.write(`$IIMTW,17.5,C\r\n$GPTXT,9*00\r\n${formatSentence("GPTXT,0")}$IIMTW,1`);
    await gateway.listen().prints(2);
    device.unplug();
    await gateway.says(/lost/);
    await gateway.stop();
    assert.deepEqual(gateway.messages, [
      { port: device.path, talker: "II", type: "MTW", fields: ["17.5", "C"], unchecked: true },
      { port: device.path, talker: "GP", type: "TXT", fields: ["0"] },
    ]);
  },
);
