// What the gateway tells a service manager. scripts/packages/systemd.test.ts has systemd itself.
import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { notifySocket } from "../../../packages/hal/test/notify-socket.ts";
import { connected, Device, Gateway, LINUX_ONLY } from "./rig.ts";

/** Has the programs that the test starts notify `socket`. */
function useSocket(t, socket: string) {
  Object.assign(process.env, { NOTIFY_SOCKET: socket, WATCHDOG_USEC: "3600000000" });
  t.after(() => ["NOTIFY_SOCKET", "WATCHDOG_USEC"].forEach((name) => delete process.env[name]));
}

test("says that it is ready, and then feeds the watchdog", LINUX_ONLY, async (t) => {
  const socket = notifySocket(t);
  useSocket(t, socket.name);
  const { device, gateway } = await connected(t);
  const messages = [];
  await gateway.until(() => messages.push(...socket.take()) >= 2);
  assert.deepEqual(messages, [`READY=1\nSTATUS=Reading ${device.path}`, "WATCHDOG=1"]);
});

test("does not say that it is ready if its port cannot be opened", LINUX_ONLY, async (t) => {
  const socket = notifySocket(t);
  useSocket(t, socket.name);
  const device = await new Device(t).plugIn();
  assert.equal(await new Gateway(t, ["--port", `${device.path}-absent`]).listen().ended, 1);
  assert.deepEqual(socket.take(), []);
});

test("works on, and says why, if nothing listens on the socket", LINUX_ONLY, async (t) => {
  useSocket(t, `${notifySocket(t).name}-gone`);
  const { device, gateway } = await connected(t);
  await device.send(1);
  await gateway.listen().prints(1);
  assert.match(gateway.stderr, /notify systemd at .*-gone.*: nothing listens there/);
});
