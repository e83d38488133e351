// One peer's trouble stays its own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { sleep } from "@pendant/futures";
import { connect, listen, openUdp, serve } from "@pendant/streams/net";
import { run } from "@pendant/task";
import { commandFor, startProgram } from "../../../../test-support/runtime.ts";
import { line, rejects, scratchDirectory, utf8 } from "../support.ts";
import { makeCertificate } from "./support.ts";

const LINUX_ONLY = { skip: process.platform !== "linux" && "needs Linux's loopback interface" };
const fixture = (name) => new URL(`./fixtures/${name}.ts`, import.meta.url);
const host = "127.0.0.1";

async function assertReaches(listener, options = {}) {
  await using client = await connect({ ...listener.address, ...options });
  await using server = await listener.accept();
  await client.writeLine("hello");
  assert.deepEqual(await server.readLine(), line("hello"));
}

test("an idle server takes a burst that is larger than its backlog", async () => {
  await using listener = await listen({ port: 0, backlog: 2 });
  let served = 0;
  const server = run(serve(listener, (client) => {
    if (++served + listener.refused === 100) listener.close();
    return client.read();
  }));
  await sleep(1);
  // The event loop stands still meanwhile, so they all come in its next turn.
  const [command, ...args] = commandFor(fixture("burst"));
  assert.equal(spawnSync("env", [command, ...args, `${listener.address.port}`, "100"]).status, 0);
  await server;
  assert.deepEqual([served, listener.refused], [100, 0]);
});

test("silent clients do not lock others out of TLS", async () => {
  const tls = makeCertificate();
  await using listener = await listen({ port: 0, tls, backlog: 2 });
  const silent = await Promise.all(Array.from({ length: 5 }, () => connect(listener.address)));
  await assertReaches(listener, { tls: { ca: tls.cert } });
  for (const client of silent) client.abort();
});

test("a listener takes over the file that a crash has left, and no other", async () => {
  using directory = scratchDirectory();
  const path = directory.file();
  const crashing = startProgram(fixture("unix-listener"), [path]);
  await once(crashing.stdout, "data");
  await rejects(listen({ path }), { code: "EADDRINUSE" });
  crashing.kill("SIGKILL");
  await once(crashing, "close");
  await using listener = await listen({ path });
  await assertReaches(listener);

  writeFileSync(directory.file("notes"), "kept");
  await rejects(listen({ path: directory.file("notes") }), { code: "EADDRINUSE" });
  assert.equal(readFileSync(directory.file("notes"), "utf8"), "kept");
});

test("a listener that closes or exits leaves its successor's file", async () => {
  using directory = scratchDirectory();
  const path = directory.file();
  const exiting = startProgram(fixture("unix-listener"), [path]);
  await once(exiting.stdout, "data");
  rmSync(path);
  const closing = await listen({ path });
  rmSync(path);
  const successor = await listen({ path });
  await closing.close();
  exiting.stdin.end();
  await once(exiting, "close");
  await assertReaches(successor);
  await successor.close();
  assert.ok(!existsSync(path));
});

test("a path that the system would cut short is refused", LINUX_ONLY, () => {
  for (const open of [connect, listen]) {
    assert.throws(() => open({ path: "é".repeat(54) }), /107 bytes, .* has 108/);
  }
});

test("a refused datagram costs only its own peer", LINUX_ONLY, async () => {
  await using sender = await openUdp();
  await using receiver = await openUdp();
  const { port } = receiver.address;
  await rejects(sender.send("IPv6", { host: "::1", port }), { code: "EAFNOSUPPORT" });
  const everyone = { host: "127.255.255.255", port };
  await sender.send("no broadcast option", everyone);
  for (const text of ["one", "two"]) {
    await sender.send(text, receiver.address);
    assert.deepEqual((await receiver.receive()).data, utf8(text));
  }
  await rejects(sender.send("again", everyone), { address: everyone });
});

test("a UDP peer that has gone fails no send and no receive", async () => {
  const gone = await openUdp();
  await gone.close();
  await using socket = await openUdp();
  for (let i = 0; i < 10; i++) {
    await socket.send("lost", gone.address);
    await socket.send(`${i}`, socket.address);
    await socket.flush();
    assert.deepEqual((await socket.receive()).data, utf8(`${i}`));
  }
});

test("a socket hears its own groups, and not those of another", LINUX_ONLY, async () => {
  const [a, b, c] = [1, 2, 3].map((number) => `239.255.14.${number}`);
  await using one = await openUdp({ multicast: { groups: [a, b], interface: host } });
  const { port } = one.address;
  await using other = await openUdp({ port, multicast: { groups: [c], interface: host } });
  await using sender = await openUdp({ host, multicast: { interface: host } });
  for (const [group, member] of [[c, other], [b, one], [a, one], [c, other]]) {
    await sender.send(group, { host: group, port });
    assert.deepEqual((await member.receive()).data, utf8(group));
  }
});
