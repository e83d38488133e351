import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { existsSync } from "node:fs";
import net from "node:net";
import process from "node:process";
import { test } from "node:test";
import { select, sleep, timeout, UsageError } from "@pendant/futures";
import { Reader, StreamError } from "@pendant/streams";
import { connect, listen, SocketError } from "@pendant/streams/net";
import { run, scope } from "@pendant/task";
import { FINISHED, line, rejects, scratchDirectory } from "../support.ts";
import { connectedPair, eventually, makeCertificate } from "./support.ts";

const tls = makeCertificate();
const stranger = makeCertificate("stranger");

test("a listener is on loopback, and each end knows both addresses", async () => {
  await using listener = await listen({ port: 0 });
  assert.equal(listener.address.host, "127.0.0.1");
  await using client = await connect({ host: "localhost", port: listener.address.port });
  await using server = await listener.accept();
  assert.deepEqual(client.remoteAddress, listener.address);
  assert.deepEqual(server.localAddress, listener.address);
  assert.deepEqual(server.remoteAddress, client.localAddress);
});

test("every wait works by yield* and in select", () =>
  run(scope(function* (s) {
    const listener = s.use(yield* listen({ port: 0 }));
    const idle = yield* select({ peer: listener.accept(), idle: sleep(5) });
    assert.equal(idle.key, "idle");
    const client = yield* select({ client: connect(listener.address), idle: sleep(20_000) });
    yield* s.use(client.value).writeLine("hello");
    assert.deepEqual(yield* s.use(yield* listener.accept()).readLine(), line("hello"));
  })));

const transports = { TCP: [], TLS: [{ port: 0, tls }, { tls: { ca: tls.cert } }] };

for (const [title, options] of Object.entries(transports)) {
  test(`over ${title}, either end can finish sending and still be answered`, async () => {
    for (const order of [(ends) => ends, (ends) => ends.reverse()]) {
      const [first, second] = order(await connectedPair(...options));
      await first.write("question");
      await first.writer.close();
      assert.equal((await second.readAllText()).data, "question");
      await sleep(10);
      await second.write("answer");
      await second.close();
      assert.equal((await first.readAllText()).data, "answer");
      await first.close();
    }
  });
}

test("errors keep the system's code, and name the address", async () => {
  const listener = await listen({ port: 0 });
  const { address } = listener;
  const named = (code) => ({ name: "SocketError", code, message: RegExp(`:${address.port}: `) });
  await rejects(listen(address), { ...named("EADDRINUSE"), address });
  await listener.close();
  await rejects(connect(address), { ...named("ECONNREFUSED"), address });
  await rejects(connect({ host: "localhost", port: address.port }), named("ECONNREFUSED"));
  using directory = scratchDirectory();
  const path = directory.file("absent.sock");
  await rejects(connect({ path }), { code: "ENOENT", message: /absent\.sock/ });
  await (await listen(address)).close();
});

test("an abort that cuts the output short is no clean end to the peer", async () => {
  const [client, server] = await connectedPair();
  const block = new Uint8Array(65536);
  while ((await client.write(block, { timeout: 100 })).status === "accepted");
  client.abort();
  await assert.rejects(async () => {
    while ((await server.read()).status === "data");
  }, { code: "ECONNRESET", address: client.localAddress });
  await server.close();
});

test("a last line is a fragment on a Unix socket that other code has connected", async () => {
  using directory = scratchDirectory();
  await using listener = await listen({ path: directory.file() });
  const socket = net.connect(directory.file());
  const [server] = await Promise.all([listener.accept(), once(socket, "connect")]);
  await using reader = Reader.from(socket);
  await server.write("21");
  await server.close();
  assert.deepEqual(await reader.readLine(), line("21", true));
});

test("a reset fails the peer's read, even with nothing left to send", async () => {
  const [client, server] = await connectedPair();
  client.reset();
  await assert.rejects(async () => await server.read(), { code: "ECONNRESET" });
  await server.close();
});

for (let turns = 0; turns < 4; turns++) {
  test(`a reset ${turns} ticks after the end of the output frees the socket`, async () => {
    const [client, server] = await connectedPair();
    client.writer.close().drop();
    for (let i = 0; i < turns; i++) await new Promise((resolve) => process.nextTick(resolve));
    client.reset();
    await assert.rejects(async () => {
      for (let i = 0; i < 1000; i++) await server.write("anyone?").then(() => sleep(1));
    }, { code: /EPIPE|ECONNRESET/ });
    await server.close();
  });
}

test("writing to a peer that has gone fails with its address", async () => {
  const [client, server] = await connectedPair();
  server.abort();
  await assert.rejects(async () => {
    for (;;) await client.write("anyone?").then(() => sleep(1));
  }, (error) => /EPIPE|ECONNRESET/.test(error.code) && error.address === client.remoteAddress);
  await client.close();
});

test("dropped accepts lose no connection, and keep the order", async () => {
  await using listener = await listen({ port: 0 });
  for (let i = 0; i < 30; i++) {
    const lost = run(listener.accept());
    const kept = run(listener.accept());
    await sleep(0);
    const connecting = run(connect(listener.address));
    lost.cancel();
    await lost.catch(() => {});
    await using client = await connecting;
    await using server = await kept;
    assert.deepEqual(server.remoteAddress, client.localAddress);
  }
});

test("past its backlog a listener turns clients away, and keeps the earlier ones", async () => {
  await using listener = await listen({ port: 0, backlog: 2 });
  await using first = await connect(listener.address);
  await using _second = await connect(listener.address);
  await assert.rejects(async () => {
    await using third = await connect(listener.address);
    await third.read();
  }, { code: "ECONNRESET" });
  assert.equal(listener.refused, 1);
  await first.writeLine("first");
  await using accepted = await listener.accept();
  assert.deepEqual(await accepted.readLine(), line("first"));
});

test("closing a listener fails its accepts, and removes its file", async () => {
  using directory = scratchDirectory();
  const listener = await listen({ path: directory.file() });
  const failed = rejects(listener.accept(), StreamError);
  await sleep(1);
  await listener.close();
  await failed;
  assert.ok(!existsSync(directory.file()));
});

test("a certificate is verified by default: its authority, and its name", async () => {
  await using listener = await listen({ port: 0, tls });
  const { address } = listener;
  await rejects(connect({ ...address, tls: true }), { code: /SELF_SIGNED/, message: /tls\.ca/ });
  await rejects(connect({ ...address, tls: { rejectUnauthorized: undefined } }), SocketError);
  await rejects(connect({ ...address, tls: { ca: stranger.cert } }), SocketError);
  await rejects(connect({ ...address, tls: { ca: tls.cert, servername: "other.test" } }), {
    code: "ERR_TLS_CERT_ALTNAME_INVALID",
  });
  await (await connect({ ...address, tls: { rejectUnauthorized: false } })).close();
});

test("a listener with a ca accepts only the clients that it vouches for", async () => {
  const ALPNProtocols = ["nmea"];
  await using listener = await listen({
    port: 0,
    tls: { ...tls, ca: stranger.cert, ALPNProtocols },
  });
  const visit = async (identity, text) => {
    await using client = await connect({ ...listener.address, tls: { ca: tls.cert, ...identity } });
    await client.writeLine(text);
    await client.read();
  };
  await visit({}, "no certificate").catch(() => {});
  await visit(tls, "the wrong one").catch(() => {});
  const visiting = visit({ ...stranger, ALPNProtocols }, "the right one");
  await using server = await listener.accept();
  assert.deepEqual(await server.readLine(), line("the right one"));
  assert.equal(server.alpnProtocol, "nmea");
  await server.close();
  await visiting;
  await eventually(() => listener.refused === 2);
});

test("a client that never shakes hands holds up nobody, and goes with the listener", async () => {
  const listener = await listen({ port: 0, tls });
  await using silent = await connect(listener.address);
  await using client = await connect({ ...listener.address, tls: { ca: tls.cert } });
  await using server = await listener.accept();
  assert.deepEqual(server.remoteAddress, client.localAddress);
  assert.equal((await timeout(listener.accept(), 10)).ok, false);
  await listener.close();
  assert.deepEqual(await silent.read(), FINISHED);
});

test("a timeout limits the connecting, handshake included", async () => {
  await using listener = await listen({ port: 0 });
  await rejects(connect({ ...listener.address, tls: true, timeout: 50 }), { code: "ETIMEDOUT" });
});

test("a mistake in the options is refused at the call", () => {
  const mistakes = [
    [() => connect({ hots: "a", port: 1 }), /Did you mean "host"/],
    [() => connect({ port: 0 }), /port must be/],
    [() => connect({ port: "80" }), /port must be/],
    [() => connect({ port: 1, path: "a" }), /either/],
    [() => connect(), /either/],
    [() => connect({ port: 1, keepAlive: 30 }), /milliseconds/],
    [() => connect({ port: 1, tls: { ca: "ca.pem" } }), /file's contents/],
    [() => listen({ port: 0, host: "" }), /must not be empty/],
    [() => listen({ port: 0, tls: {} }), /certificate and its key/],
    [() => listen({ port: 0, capacity: -1 }), /capacity/],
  ];
  for (const [call, pattern] of mistakes) {
    assert.throws(call, (error) => error instanceof UsageError && pattern.test(error.message));
  }
});

for (const [title, options] of Object.entries(transports)) {
  test(`over ${title}, large blocks on several connections stay intact and apart`, async () => {
    const transfer = async (seed) => {
      const [client, server] = await connectedPair(...options);
      const sent = new Uint8Array(12_000_000).map((_, i) => Math.imul(i + seed, 0x9e3779b1) >>> 24);
      const sending = run(async () => {
        for (let at = 0, size = 1; at < sent.length; at += size, size = 1 + (size * 31) % 150_001) {
          await client.write(sent.subarray(at, at + size));
        }
        await client.close();
      });
      // The sender must come to wait for room, while the others go on.
      await sleep(20 * seed);
      const blocks = [];
      for await (const { data } of server.blocks()) blocks.push(data);
      await Promise.all([sending, server.close()]);
      assert.ok(Buffer.concat(blocks).equals(sent));
    };
    await Promise.all([0, 3, 9].map(transfer));
  });
}

test("writes from a reused array reach a slow peer unchanged", async () => {
  await using listener = await listen({ port: 0 });
  await using client = await connect(listener.address);
  await using server = await listener.accept();
  const sizes = Array.from({ length: 400 }, (_, i) => [7, 900, 20_000, 70_001][i % 4] + i);
  async function send() {
    const block = new Uint8Array(80_000);
    for (const [i, size] of sizes.entries()) await client.write(block.fill(i).subarray(0, size));
  }
  async function receive() {
    await new Promise((resolve) => setTimeout(resolve, 50));
    for (const [i, size] of sizes.entries()) {
      assert.ok((await server.readExact(size)).data.every((byte) => byte === i % 256));
    }
  }
  await Promise.all([send(), receive()]);
});
