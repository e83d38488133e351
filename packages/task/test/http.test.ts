import assert from "node:assert/strict";
import { describe, it } from "node:test";
import net from "node:net";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { Duplex } from "@pendant/streams";
import { Latch } from "@pendant/sync";
import {
  CancelledError,
  currentSignal,
  never,
  run,
  scope,
  sleep,
  timeLeft,
  TimeoutError,
  withTimeout,
} from "@pendant/task";
import { serveHttp } from "@pendant/task/http";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { printedBy } from "../../../test-support/printed.ts";

const encoder = new TextEncoder();

/** Each answers `/` with the text that `answer` gives, and `/stream` with what `answer` writes. */
const HANDLERS = {
  listener: (answer) => ({
    async listener(request, response) {
      if (request.url === "/stream") response.end(await answer((piece) => response.write(piece)));
      else response.end(await answer(await text(request)));
    },
  }),
  fetch: (answer) => ({
    async fetch(request) {
      if (!request.url.endsWith("/stream")) return new Response(await answer(await request.text()));
      const start = (body) =>
        answer((piece) => body.enqueue(encoder.encode(piece))).then(() => body.close());
      return new Response(new ReadableStream({ start }));
    },
  }),
  Hono: (answer) =>
    new Hono()
      .post("/", async (c) => c.text(await answer(await c.req.text())))
      .post("/stream", (c) => streamSSE(c, (body) => answer((piece) => body.write(piece)))),
  Express: (answer) => ({
    listener: express().set("env", "production").use(express.json())
      .post(
        "/",
        async (request, response) => response.send(await answer(JSON.stringify(request.body))),
      )
      .post(
        "/stream",
        async (_, response) => response.end(await answer((piece) => response.write(piece))),
      ),
  }),
  async Fastify(answer) {
    const app = Fastify()
      .post("/", (request) => answer(JSON.stringify(request.body)))
      .post("/stream", (_, reply) => {
        const body = new PassThrough();
        answer((piece) => body.write(piece)).then(() => body.end(), (error) => body.destroy(error));
        return reply.send(body);
      });
    await app.ready();
    return { listener: app.routing };
  },
};

async function listen(handler, options) {
  const { promise, resolve: onListen } = Promise.withResolvers();
  const running = run(serveHttp(handler, { port: 0, onListen, ...options }));
  const stop = () => (running.cancel(), assert.rejects(running, CancelledError));
  return { port: await promise, [Symbol.asyncDispose]: stop };
}

function post(port, path = "/") {
  const headers = { "content-type": "application/json" };
  return fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", body: "[1]", headers });
}

async function dial(port) {
  const socket = net.connect(port, "127.0.0.1");
  await once(socket, "connect");
  return Duplex.over(socket, { timeout: 20_000 });
}

async function get(port, path = "/") {
  const client = await dial(port);
  await client.write(
    `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n`,
  );
  await client.write("Content-Length: 3\r\n\r\n[1]");
  return client;
}

async function responseOf(client) {
  const head = (await client.readUntil("\r\n\r\n")).data;
  const length = Number(head.match(/content-length: (\d+)/i)?.[1] ?? 0);
  return `${head.split(" ")[1]} ${new TextDecoder().decode((await client.readExact(length)).data)}`;
}

/** Passes on an end or a reset. */
async function assertClosed(client) {
  const { status } = await client.readAll().catch(() => ({}));
  assert.notEqual(status, "timeout");
  client.abort();
}

async function until(condition) {
  for (let i = 0; !await condition(); i++) {
    assert.ok(i < 2000, `Never true: ${condition}`);
    await sleep(5);
  }
}

for (const [title, handlerFor] of Object.entries(HANDLERS)) describeServer(title, handlerFor);

function describeServer(title, handlerFor) {
  /** Runs the server beside a service that its requests could depend on. */
  async function start(answer, options) {
    const log = [];
    const { promise, resolve: onListen } = Promise.withResolvers();
    const running = run(
      scope(async (s) => {
        s.service(async () => {
          using _ = { [Symbol.dispose]: () => log.push("service ended") };
          await never();
        });
        const handler = await handlerFor((input) => answer(log, input));
        await serveHttp(handler, { port: 0, onListen, drainTimeout: 25_000, ...options });
      }),
      { cleanupWindow: 500 },
    );
    const stop = () => (running.cancel(), assert.rejects(running, CancelledError));
    return { port: await promise, log, stop };
  }

  async function hang(log) {
    try {
      log.push("began");
      await never();
    } finally {
      await sleep(20);
      log.push("cleaned up");
    }
  }

  describe(title, () => {
    it("finishes requests in flight, closes idle connections and refuses new ones", async () => {
      const release = new Latch();
      const { port, log, stop } = await start(async (log) => {
        if (log.push("began") === 1) return "quick";
        await release.wait();
        log.push("answered");
        return "slow";
      });
      const idle = await get(port);
      assert.equal(await responseOf(idle), "200 quick");
      const busy = await get(port);
      await until(() => log.length === 2);

      const stopped = stop();
      await assertClosed(idle);
      await until(() => dial(port).then((c) => c.abort(), ({ code }) => code === "ECONNREFUSED"));
      release.open();
      assert.equal(await responseOf(busy), "200 slow");
      await assertClosed(busy);
      await stopped;
      assert.deepEqual(log.slice(2), ["answered", "service ended"]);
    });

    it("cancels a request whose client has gone", async () => {
      const { port, log, stop } = await start(hang);
      const client = await get(port);
      await until(() => log.length > 0);
      client.abort();
      await until(() => log.includes("cleaned up"));
      await stop();
    });

    it("answers 504 at the deadline, once the request has cleaned up", async () => {
      const { port, log, stop } = await start(hang, { timeout: 300 });
      const response = await post(port);
      assert.deepEqual([response.status, ...log], [504, "began", "cleaned up"]);
      await response.text();
      await stop();
    });

    it("gives the handler its deadline after the request's body has been parsed", async () => {
      const { port, stop } = await start((_, body) => `${body} ${timeLeft() <= 60_000}`, {
        timeout: 60_000,
      });
      assert.equal(await (await post(port)).text(), "[1] true");
      await stop();
    });

    it("keeps a cancel that comes during a foreign promise for the next wait", async () => {
      const { port, log, stop } = await start(async (log) => {
        await once(currentSignal(), "abort");
        await delay(20);
        await sleep(1);
        return `${log.push("went on")}`;
      }, { timeout: 300 });
      const response = await post(port);
      await response.text();
      assert.deepEqual([response.status, log], [504, []]);
      await stop();
    });

    it("streams a body to its end, past the deadline and through the drain", async () => {
      const { port, stop } = await start(async (_, write) => {
        for (const piece of "abcd") await write(piece), await sleep(150);
      }, { timeout: 400 });
      const response = await post(port, "/stream");
      const stopped = stop();
      assert.equal(await response.text(), "abcd");
      await stopped;
    });

    it("cancels a streamed body whose client has gone", async () => {
      const { port, log, stop } = await start(async (
        log,
        write,
      ) => (await write("a"), await hang(log)));
      const client = await get(port, "/stream");
      await client.readUntil("\r\n\r\n");
      client.abort();
      await until(() => log.includes("cleaned up"));
      await stop();
    });

    it("cuts a streamed body that outlasts the drain, so that it does not look whole", async () => {
      const { port, log, stop } = await start(
        async (log, write) => (await write("a"), await hang(log)),
        { drainTimeout: 30 },
      );
      const response = await post(port, "/stream");
      await Promise.all([assert.rejects(response.text()), stop()]);
      assert.deepEqual(log, ["began", "cleaned up", "service ended"]);
    });

    it("cancels and joins a request that outlasts the drain", async () => {
      const { port, log, stop } = await start(hang, { drainTimeout: 30 });
      const client = await get(port);
      await until(() => log.length > 0);
      await stop();
      assert.deepEqual(log, ["began", "cleaned up", "service ended"]);
      await assertClosed(client);
    });

    it("is not held by a client that never finishes its request", async () => {
      const { port, stop } = await start(() => "fine", { drainTimeout: 30 });
      const client = await dial(port);
      await client.write("GET / HT");
      const other = await get(port);
      await responseOf(other);
      await stop();
      await Promise.all([assertClosed(client), assertClosed(other)]);
    });

    it("answers a request that fails with 500, prints it, and serves on", async () => {
      const { port, stop } = await start((log) => log.push(0) === 1 ? JSON.parse("{") : "fine");
      const printed = await printedBy(async () => {
        for (const expected of [/^500 /, /^200 fine$/]) {
          const client = await get(port);
          assert.match(await responseOf(client), expected);
          client.abort();
        }
        await delay(10);
      });
      // Fastify has a log of its own, which is off.
      assert.deepEqual(
        printed.map((error) => /SyntaxError/.test(error)),
        title === "Fastify" ? [] : [true],
      );
      await stop();
    });

    it("fails if its port is taken", async () => {
      const { port, stop } = await start(hang);
      await assert.rejects(run(serveHttp(await handlerFor(hang), { port })), {
        code: "EADDRINUSE",
      });
      await stop();
    });
  });
}

it("a fetch handler is given the request as sent, and its headers all arrive", async () => {
  const headers = [["set-cookie", "a=1"], ["set-cookie", "b=2"]];
  const echo = (request) =>
    new Response(`${request.method} ${request.url} ${request.headers.get("x-a")}`, {
      status: 201,
      headers,
    });
  await using server = await listen({ fetch: echo });
  const url = `http://127.0.0.1:${server.port}/a?b=c`;
  const response = await fetch(url, { method: "PUT", body: "unread", headers: { "x-a": "1" } });
  assert.deepEqual([response.status, await response.text(), response.headers.getSetCookie()], [
    201,
    `PUT ${url} 1`,
    ["a=1", "b=2"],
  ]);
});

it("a body that is ready keeps its type and its length", async () => {
  const cases = [
    [() => new Response("ab"), /^text\/plain/],
    [() => Response.json(12), /^application\/json/],
    [
      () => new Response(new Uint8Array(2), { headers: { "content-type": "image/png" } }),
      /^image\/png/,
    ],
  ];
  for (const [fetch, type] of cases) {
    await using server = await listen({ fetch });
    const response = await post(server.port);
    assert.equal((await response.text()).length, 2);
    assert.match(response.headers.get("content-type"), type);
    assert.equal(response.headers.get("content-length"), "2");
  }
});

it("a stream that would begin after the deadline is refused with 504", async () => {
  const late =
    async () => (await once(currentSignal(), "abort"), new Response(new ReadableStream()));
  await using server = await listen({ fetch: late }, { timeout: 5 });
  const response = await post(server.port);
  assert.deepEqual([response.status, await response.text()], [504, ""]);
});

it("a streamed body is made no faster than its client takes it", async () => {
  let made = 0;
  const pull = (body) => ++made < 4000 ? body.enqueue(new Uint8Array(65_536)) : body.close();
  await using server = await listen({ fetch: () => new Response(new ReadableStream({ pull })) });
  const client = await get(server.port);
  await client.readUntil("\r\n\r\n");
  await delay(200);
  client.abort();
  assert.ok(made < 2000, `${made} chunks were made.`);
});

it("a streamed body that nobody reads, as after HEAD, ends its task", async () => {
  const log = [];
  const body = () => new ReadableStream({ cancel: () => log.push("cancelled") });
  await using server = await listen({ fetch: () => new Response(body()) });
  await fetch(`http://127.0.0.1:${server.port}/`, { method: "HEAD" });
  await until(() => log.length > 0);
});

it("a handler may be a generator, or give a combinator", async () => {
  function* answer() {
    yield* sleep(1);
    return new Response("done");
  }
  for (const fetch of [answer, () => withTimeout(answer, 20_000)]) {
    await using server = await listen({ fetch });
    assert.equal(await (await post(server.port)).text(), "done");
  }
});

it("a listener that never answers still gets its 504", async () => {
  await using server = await listen({ listener() {} }, { timeout: 1 });
  const response = await post(server.port);
  assert.deepEqual([response.status, await response.text()], [504, ""]);
});

it("Hono's onError can tell a middleware's timeout by the cause of the cancel", async () => {
  const app = new Hono().use(async (_, next) => await withTimeout(next, 20)).post(
    "/",
    async () => await never(),
  )
    .onError((error, c) => c.text("", error.cause instanceof TimeoutError ? 504 : 500));
  await using server = await listen(app);
  const response = await post(server.port);
  assert.deepEqual([response.status, await response.text()], [504, ""]);
});

it("a bad handler or option is refused with the remedy", () => {
  assert.throws(() => serveHttp(() => {}, { port: 0 }), /takes { fetch }/);
  assert.throws(() => serveHttp({ fetch }), /`port` must be a whole number/);
  assert.throws(() => serveHttp({ fetch }, { port: 0, timout: 1 }), /Did you mean "timeout"/);
});
