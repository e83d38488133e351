import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { Latch } from "@pendant/sync";
import {
  attempt,
  currentSignal,
  detach,
  Lazy,
  never,
  run,
  TimeoutError,
  withTimeout,
} from "@pendant/task";
import axios from "axios";
import DataLoader from "dataloader";
import { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import mqtt from "mqtt";
import PQueue from "p-queue";
import { WebSocket, WebSocketServer } from "ws";
import { needsProgram } from "../../scripts/needs-program.ts";
import { startServer } from "../../test-support/servers.ts";

const REMEDY = /detach\(\) or a Lazy/;
const [mosquitto, redis] = [needsProgram("mosquitto"), needsProgram("redis-server")];

async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 3000, `It never came true: ${condition}`);
    await delay(10);
  }
}

async function startHttp(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => (server.closeAllConnections(), void server.close());
  return { server, port: server.address().port, [Symbol.asyncDispose]: stop };
}

/** Each `connect` gives a client that hears what it sends. */
const CLIENTS = {
  "MQTT.js": {
    skip: mosquitto.skip,
    // With no settings it listens on loopback alone.
    start: () => startServer((port) => [mosquitto.path, "-p", `${port}`], /version \S+ running/),
    async connect(port, listener) {
      const client = await mqtt.connectAsync(`mqtt://127.0.0.1:${port}`);
      await client.on("message", listener).subscribeAsync("news");
      return { send: () => client.publishAsync("news", "x"), close: () => client.endAsync() };
    },
  },
  ioredis: {
    skip: redis.skip,
    start: () =>
      startServer(
        (port) => [redis.path, "--bind", "127.0.0.1", "--port", `${port}`, "--save", ""],
        /Ready to accept/,
        { cwd: tmpdir() },
      ),
    async connect(port, listener) {
      const [sender, receiver] = [new Redis(port, "127.0.0.1"), new Redis(port, "127.0.0.1")];
      await receiver.on("message", listener).subscribe("news");
      return {
        send: () => sender.publish("news", "x"),
        close: () => Promise.all([sender.quit(), receiver.quit()]),
      };
    },
  },
  ws: {
    async start() {
      const http = await startHttp();
      new WebSocketServer({ server: http.server }).on(
        "connection",
        (peer) => peer.on("message", (data) => peer.send(data)),
      );
      return http;
    },
    async connect(port, listener) {
      const client = new WebSocket(`ws://127.0.0.1:${port}`).on("message", listener);
      await once(client, "open");
      return { send: () => client.send("x"), close: () => (client.close(), once(client, "close")) };
    },
  },
};

for (const [name, { skip = false, start, connect }] of Object.entries(CLIENTS)) {
  /** Cancels the request that connected while ten messages are in the listener. Gives their errors. */
  const errorsWith = async (share) => {
    await using server = await start();
    const [stored, outcomes] = [new Latch(), []];
    const store = async () => await stored.wait();
    const listener = () => void outcomes.push(store().catch((error) => error));
    let client;
    const request = run(async () => {
      client = await share(() => connect(server.port, listener));
      await never();
    });
    await until(() => client);
    for (let i = 0; i < 10; i++) await client.send();
    await until(() => outcomes.length === 10);
    request.cancel();
    stored.open();
    await client.close();
    return (await Promise.all(outcomes)).filter(Boolean);
  };

  test(
    `${name} loses no message to a request's cancel, behind detach or a Lazy`,
    { skip },
    async () => {
      assert.deepEqual(await errorsWith(detach), []);
      assert.deepEqual(await errorsWith((open) => new Lazy(open).get()), []);
    },
  );

  test(`${name} with neither loses none without naming the remedy`, { skip }, async () => {
    for (const error of await errorsWith((open) => open())) assert.match(error.message, REMEDY);
  });
}

/** Each makes a function that two requests call, and that does `work` in the context of the first. */
const SHARED = {
  "p-queue"(work) {
    const queue = new PQueue({ concurrency: 1 });
    let first;
    return () => (first ??= queue.add(work)).then(() => queue.add(work));
  },
  DataLoader(work) {
    const loader = new DataLoader(async () => [await work()]);
    return () => loader.load("key");
  },
  "lru-cache"(work) {
    const cache = new LRUCache({ max: 1, fetchMethod: work });
    return () => cache.fetch("key");
  },
  "an async generator"(work) {
    const items = (async function* () {
      for (;;) yield await work();
    })();
    let first;
    return async () => (await (first ??= items.next()), (await items.next()).value);
  },
};

for (const [name, make] of Object.entries(SHARED)) {
  /** Gives the outcome of the second request, once the first has been cancelled, or has returned. */
  const second = async (share, firstEnds) => {
    const loaded = new Latch();
    let hasBegun = false;
    const ask = make(async () => (hasBegun = true, await loaded.wait(), "value"));
    const first = run(async () => {
      share(ask).catch(() => {});
      await (firstEnds === "returns" ? until(() => hasBegun) : never());
    });
    await until(() => hasBegun);
    const outcome = run(attempt(async () => await share(ask)));
    await delay(5);
    if (firstEnds === "cancelled") first.cancel();
    await first.catch(() => {});
    loaded.open();
    return await outcome;
  };

  test(`${name} serves a second request when the first has returned`, async () => {
    assert.deepEqual(await second((ask) => ask(), "returns"), { ok: true, value: "value" });
  });

  test(`${name} names the remedy when the first is cancelled, and detach cures it`, async () => {
    assert.match((await second((ask) => ask(), "cancelled")).error.message, REMEDY);
    assert.deepEqual(await second(detach, "cancelled"), { ok: true, value: "value" });
  });
}

test("axios's own abort error leaves a plain TimeoutError", async () => {
  await using server = await startHttp(() => {});
  const ask = () =>
    axios.get(`http://127.0.0.1:${server.port}/`, { signal: currentSignal(), proxy: false });
  const { error } = await attempt(withTimeout(ask, 50));
  assert.ok(error instanceof TimeoutError);
  assert.ok(axios.isCancel(error.cause));
});

test("a caller of a shared login can be timed out, and the login runs once", async () => {
  const responses = [];
  await using server = await startHttp((_, response) => responses.push(response));
  await using token = new Lazy(async () =>
    (await axios.get(`http://127.0.0.1:${server.port}/`, { proxy: false })).data
  );
  await assert.rejects(run(withTimeout(token.get(), 5)), TimeoutError);
  await until(() => responses.length > 0);
  responses[0].end("secret");
  assert.deepEqual([await token.get(), responses.length], ["secret", 1]);
});
