import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { openPty, openSerial } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { run, scope, sleep } from "@pendant/task";
import { cancelAtEveryWait } from "@pendant/task/testing";
import mqtt from "mqtt";
import { needsProgram } from "../../scripts/needs-program.ts";
import { startProgram } from "../../test-support/runtime.ts";
import { freePort } from "../../test-support/servers.ts";
import { bridge, WINDOW } from "./bridge.ts";

const mosquitto = needsProgram("mosquitto");
const options = { skip: process.platform === "linux" ? mosquitto.skip : "needs Linux terminals" };
const TOPIC = "boat/nmea";
const BATCH = 20;

async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 3000, `It never came true: ${condition}`);
    await delay(10);
  }
}

/** A broker on loopback that keeps its sessions across restarts, a subscriber, and a device. */
async function setUp(t) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "broker-")), await freePort()];
  const settings = join(folder, "mosquitto.conf");
  const configure = (admits) =>
    writeFileSync(
      settings,
      `listener ${port} 127.0.0.1\nallow_anonymous ${admits}\nuser ${userInfo().username}\n` +
        `persistence true\npersistence_location ${folder}/\nmax_queued_messages 0\nset_tcp_nodelay true\n`,
    );
  const clients = [];
  let broker;
  const rig = {
    url: `mqtt://127.0.0.1:${port}`,
    pty: await openPty(),
    sent: 0,
    arrived: new Set(),
    async startBroker({ admits = true } = {}) {
      configure(admits);
      let log = "";
      broker = spawn(mosquitto.path, ["-c", settings], { stdio: ["ignore", "ignore", "pipe"] });
      broker.stderr.on("data", (text) => log += text);
      await until(() => / running/.test(log));
    },
    async stopBroker() {
      if (broker?.kill()) await once(broker, "close");
      broker = undefined;
    },
    connect(more = {}) {
      clients.push(mqtt.connect(rig.url, { reconnectPeriod: 50, ...more }).on("error", () => {}));
      return clients.at(-1);
    },
    subscribe: (clientId = "subscriber") =>
      rig.connect({ clientId, clean: false })
        .on("message", (_, payload) => rig.arrived.add(Number(payload)))
        .subscribeAsync(TOPIC, { qos: 1 }),
    async send() {
      const lines = Array.from({ length: BATCH }, () => `${rig.sent++}`.padEnd(80) + "\r\n");
      await rig.pty.write(lines.join(""));
      return (await rig.pty.flush({ timeout: 300 })).status === "flushed";
    },
    /** Gives how many lines the port surely took. */
    async sendUntilStalled() {
      while (await rig.send()) assert.ok(rig.sent < 5000, "It kept reading with no broker.");
      return rig.sent - BATCH;
    },
    async receivesFirst(count) {
      await until(() => rig.arrived.size >= count);
      for (let line = 0; line < count; line++) assert.ok(rig.arrived.has(line), `${line} is lost.`);
    },
  };
  t.after(async () => {
    rig.pty.abort();
    for (const client of clients) client.end(true);
    await rig.stopBroker();
    rmSync(folder, { recursive: true });
  });

  await rig.startBroker();
  await rig.subscribe();
  return rig;
}

test("every line arrives though the broker restarts, and few wait for it", options, async (t) => {
  const rig = await setUp(t);
  const client = rig.connect();
  const publishAsync = client.publishAsync.bind(client);
  let [waiting, mostWaiting] = [0, 0];
  client.publishAsync = (...args) => {
    mostWaiting = Math.max(mostWaiting, ++waiting);
    return publishAsync(...args).finally(() => waiting--);
  };
  const port = await openSerial(rig.pty.path, { baudRate: 115_200 });
  const running = run(bridge(port, client, TOPIC));
  const ending = assert.rejects(running, { kind: "disconnected" });

  for (let round = 0; round < 2; round++) {
    await until(() => client.connected);
    for (let batch = 0; batch < 10; batch++) await rig.send();
    await Promise.all([rig.stopBroker(), rig.sendUntilStalled()]);
    await rig.sendUntilStalled();
    await rig.startBroker();
  }
  await rig.pty.close();
  await ending;
  await rig.receivesFirst(rig.sent);
  assert.equal(mostWaiting, WINDOW);
});

test("an unplug while the broker is away waits for it, past any grace", options, async (t) => {
  const rig = await setUp(t);
  await rig.stopBroker();
  const port = await openSerial(rig.pty.path, { baudRate: 115_200 });
  const running = run(bridge(port, rig.connect(), TOPIC), { grace: 1 });
  const ending = assert.rejects(running, { kind: "disconnected" });
  await rig.send();
  await rig.pty.close();
  await delay(50);
  await rig.startBroker();
  await ending;
  await rig.receivesFirst(rig.sent);
});

test("after SIGTERM, it waits for the broker to take what was read", options, async (t) => {
  const rig = await setUp(t);
  const main = new URL("./main.ts", import.meta.url);
  const child = startProgram(main, [rig.pty.path, "115200", rig.url, TOPIC]);
  t.after(() => void child.kill("SIGKILL"));
  const ended = once(child, "exit");
  await once(child.stderr, "data");

  await rig.stopBroker();
  const taken = await rig.sendUntilStalled();
  process.kill(child.pid, "SIGTERM");
  await rig.startBroker();
  assert.deepEqual(await ended, [null, "SIGTERM"]);
  await rig.receivesFirst(taken);
});

test("it connects again after the broker has refused it", options, async (t) => {
  const rig = await setUp(t);
  await rig.stopBroker();
  await rig.startBroker({ admits: false });
  const main = new URL("./main.ts", import.meta.url);
  const child = startProgram(main, [rig.pty.path, "115200", rig.url, TOPIC]);
  t.after(() => void child.kill("SIGKILL"));
  let log = "";
  child.stderr.on("data", (text) => log += text);
  await until(() => /Not authorized/.test(log));

  await rig.stopBroker();
  await rig.startBroker();
  // The refusal may have ended the first subscriber's connection for good.
  await rig.subscribe("another");
  await rig.send();
  await rig.receivesFirst(rig.sent);
});

for (const count of [3, WINDOW + 2]) {
  test(`wherever it is cancelled, all ${count} lines that arrived are published`, {
    timeout: 120_000,
  }, () =>
    cancelAtEveryWait((simulation) =>
      scope(async (s) => {
        const serial = s.use(new SimulatedSerial());
        const port = s.use(await serial.open({ baudRate: 115_200 }));
        const lines = Array.from({ length: count }, (_, index) => `${index}`);
        await serial.device.write(lines.map((line) => `${line}\n`).join(""));
        await serial.device.flush();

        const acknowledged = [];
        let batch;
        const broker = {
          publishAsync(_, line) {
            batch ??= s.spawn(async () => {
              await sleep(10);
              batch = undefined;
            }).then();
            return batch.then(() => acknowledged.push(line));
          },
        };
        let hasStarted = false;
        const readLine = port.readLine.bind(port);
        port.readLine = () => (hasStarted = true, readLine());
        const running = simulation.target(s.spawn(bridge(port, broker, TOPIC)));
        await sleep(100);
        running.cancel();
        await sleep(100);
        assert.ok(running.isFinished);
        assert.deepEqual(acknowledged, hasStarted || acknowledged.length > 0 ? lines : []);
      }), { patience: 0 }));
}
