import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, listen, serve } from "@pendant/streams/net";
import { CancelledError, run, scope, sleep } from "@pendant/task";
import { line, rejects, scratchDirectory, TIMEOUT } from "../support.ts";
import { eventually } from "./support.ts";

const echoes = {
  async "an async function"(client) {
    for await (const { data } of client.lines()) {
      if (data === "fail") throw new Error("asked to");
      await client.writeLine(data);
    }
  },
  *"a generator"(client) {
    for (let next; (next = yield* client.readLine()).status === "data";) {
      if (next.data === "fail") throw new Error("asked to");
      yield* client.writeLine(next.data);
    }
  },
};

async function start(t, handler, options?) {
  const listener = await listen({ port: 0 });
  const server = run(serve(listener, handler, options));
  const ended = server.catch((error) => error);
  const clients = [];
  t.after(async () => {
    for (const client of clients) await client.close().catch(() => {});
    server.cancel();
    await ended;
  });
  const open = async () => (clients.push(await connect(listener.address)), clients.at(-1));
  return { listener, server, open };
}

async function assertEchoes(client, text = "ping") {
  await client.writeLine(text);
  assert.deepEqual(await client.readLine(), line(text));
}

for (const [kind, echo] of Object.entries(echoes)) {
  test(`the failure of ${kind} is reported, and ends only its connection`, async (t) => {
    const failures = [];
    const onError = (error, { name }) => failures.push([error.message, name]);
    const { open } = await start(t, echo, { onError });
    const [good, bad] = [await open(), await open()];
    await bad.write("last words\nfail\n");
    assert.deepEqual(await bad.readLine(), line("last words"));
    await rejects(bad.read(), { code: "ECONNRESET" });
    await assertEchoes(good);
    await assertEchoes(await open());
    await eventually(() => failures.length > 0);
    assert.deepEqual(failures, [[
      "asked to",
      `connection from 127.0.0.1:${bad.localAddress.port}`,
    ]]);
  });

  test(`past the limit a connection waits for ${kind} to end`, async (t) => {
    const { open } = await start(t, echo, { limit: 1 });
    const [first, second] = [await open(), await open()];
    await second.writeLine("waiting");
    await assertEchoes(first);
    assert.deepEqual(await second.readLine({ timeout: 30 }), TIMEOUT);
    await first.close();
    assert.deepEqual(await second.readLine(), line("waiting"));
  });

  test(`a cancel stops the accepting, and lets ${kind} finish`, async (t) => {
    let signal;
    const handler = (client, stopping) => (signal = stopping, echo(client));
    const { listener, server, open } = await start(t, handler, { drain: 25_000 });
    const client = await open();
    await assertEchoes(client);
    assert.equal(signal.aborted, false);
    server.cancel();
    await eventually(() => !listener.isOpen);
    assert.equal(signal.aborted, true);
    await rejects(connect(listener.address), { code: "ECONNREFUSED" });
    await assertEchoes(client, "still served");
    await client.close();
    await assert.rejects(server, CancelledError);
  });

  test(`${kind} that outlasts the drain is cancelled, and that is no failure`, async (t) => {
    const { server, open } = await start(t, echo, { drain: 10, onError: assert.ifError });
    const client = await open();
    await assertEchoes(client);
    server.cancel();
    await assert.rejects(server, CancelledError);
    await rejects(client.read(), { code: "ECONNRESET" });
  });
}

test("it returns when the listener is closed and the last handler has ended", async (t) => {
  const { listener, server, open } = await start(t, echoes["a generator"], { drain: 0 });
  const client = await open();
  await assertEchoes(client);
  await listener.close();
  await assertEchoes(client);
  await assertEchoes(client);
  await client.close();
  assert.equal(await server, undefined);
});

test("a client that is slower than a disposal allows gets all of its reply", async () => {
  using directory = scratchDirectory();
  await Promise.all([{ port: 0 }, { path: directory.file() }].map(async (address) => {
    const listener = await listen(address);
    const reply = new Uint8Array(15_000_000);
    const server = run(
      serve(listener, (client) => client.write(reply), { onError: assert.ifError }),
    );
    await using client = await connect(listener.address);
    await sleep(4200);
    assert.equal((await client.readAll({ maxLength: 2 * reply.length })).data.length, reply.length);
    await listener.close();
    await server;
  }));
});

test("an onError that throws fails the server", async (t) => {
  const { server, open } = await start(t, echoes["a generator"], { onError: assert.ifError });
  await (await open()).writeLine("fail");
  await assert.rejects(server, /asked to/);
});

test("it serves many clients at once, awaited inside an async task", () =>
  run(scope(async (s) => {
    const listener = s.use(await listen({ port: 0 }));
    s.background(async () => await serve(listener, echoes["an async function"]));
    await Promise.all(Array.from({ length: 200 }, async (_, index) => {
      await using client = await connect(listener.address);
      await assertEchoes(client, `client ${index}`);
    }));
  })));
