import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { openSerial } from "@pendant/hal";
import { connect, listen, openUdp } from "@pendant/streams/net";
import { channel } from "@pendant/sync";
import { fromPromise, never, retry, run, scope, withTimeout } from "@pendant/task";
import { until } from "../../../packages/hal/test/conformance/serial.ts";
import { Rfc2217Server } from "../../../packages/hal/test/rfc2217-server.ts";
import { NEEDS_NAMESPACES, startIsolated } from "../../../packages/streams/test/shell.ts";
import { needsProgram } from "../../../scripts/needs-program.ts";
import { Feed } from "../src/feed.ts";
import { formatSentence } from "../src/nmea.ts";
import { connected, Gateway, LINUX_ONLY, MAIN } from "./rig.ts";

const GPSD = needsProgram("gpsd");
const numbered = (number) => formatSentence(`GPTXT,${number}`);

async function freePort(open = listen) {
  await using socket = await open({ port: 0 });
  return socket.address.port;
}

/** A gateway that serves, and the connection through which it is fed. */
async function serving(t, flags = []) {
  await using talker = await listen({ port: 0 });
  const source = `tcp://127.0.0.1:${talker.address.port}`;
  const gateway = new Gateway(t, ["--port", source, "--serve", "0", ...flags]).listen();
  const feed = await talker.accept();
  t.after(() => feed.abort());
  await gateway.says(/serving on 127\.0\.0\.1:\d+\n/);
  const port = Number(/serving on .*:(\d+)/.exec(gateway.stderr)[1]);
  async function join() {
    const client = await connect({ port, timeout: 20_000 });
    t.after(() => client.abort());
    await gateway.says(RegExp(`:${client.localAddress.port}: connected`));
    return client;
  }
  return { gateway, feed, port, join };
}

test("a TCP source is waited for at the start, and again after each loss", async (t) => {
  const port = await freePort();
  const name = `tcp://127.0.0.1:${port}`;
  const gateway = new Gateway(t, ["--port", name]).listen();
  await gateway.says(/ECONNREFUSED; trying again/);
  await using talker = await listen({ port });
  for (const number of [0, 1]) {
    await using feed = await talker.accept();
    await feed.write(`${numbered(number)}$GPTXT,cut o`);
  }
  await using feed = await talker.accept();
  await feed.write(numbered(2));
  await gateway.prints(3);
  assert.equal(await gateway.stop(), "SIGTERM");
  gateway.assertPrinted(3);
  assert.deepEqual(gateway.messages[0], { port: name, talker: "GP", type: "TXT", fields: ["0"] });
  assert.match(gateway.stderr, /sentences 3, bad lines 2, silences \d+, reconnects 2/);
});

test("an RFC 2217 port is set to --baud, and reopened after a loss", async (t) => {
  await run(scope(function* (s) {
    const server = yield* Rfc2217Server.startIn(s);
    const gateway = new Gateway(t, ["--port", server.url.toUpperCase(), "--baud", "38400"])
      .listen();
    for (const number of [0, 1]) {
      yield* until(() => server.commands.filter(([code]) => code === 1).length > number);
      server.send(numbered(number));
      yield* fromPromise(() => gateway.prints(number + 1));
      if (number === 0) server.hangUp();
    }
    assert.deepEqual(server.commands.findLast(([code]) => code === 1), [1, 0, 0, 0x96, 0]);
    assert.equal(yield* fromPromise(() => gateway.stop()), "SIGTERM");
    gateway.assertPrinted(2);
    assert.match(gateway.stderr, /lost\. .*\n(.*\n)*.*sentences 2, .*reconnects 1/);
  }));
});

test("a stop passes on all that a TCP source had read ahead", async () => {
  const count = 30_000;
  const text = Array.from({ length: count }, (_, number) => numbered(number)).join("");
  await run(scope(function* (s) {
    const talker = s.use(yield* listen({ port: 0 }));
    const port = yield* openSerial(`tcp://127.0.0.1:${talker.address.port}`, { baudRate: 4800 });
    const peer = yield* talker.accept();
    s.defer(() => peer.abort());
    s.background(peer.write(text));
    yield* port.peek(text.length, { maxLength: text.length });
    const { sender, receiver } = channel(1);
    const feed = new Feed("tcp", never, { silence: 5000 });
    const following = s.background(feed.follow(port, sender));
    yield* receiver.receive();
    following.cancel();
    for (let left = count - 1; left > 0; left--) yield* withTimeout(receiver.receive(), 20_000);
  }));
});

test("datagrams may hold several sentences, part of one, or no ending", LINUX_ONLY, async (t) => {
  const port = await freePort(openUdp);
  const { device, gateway } = await connected(t, ["--port", `udp://127.0.0.1:${port}`]);
  await gateway.says(/udp:.*connected/);
  await using talker = await openUdp();
  const parts = [numbered(2).slice(0, 5), "", numbered(2).slice(5)];
  for (const text of [numbered(0) + numbered(1), ...parts, numbered(3).trimEnd()]) {
    await talker.send(text, { host: "127.0.0.1", port });
  }
  await gateway.listen().prints(4);
  await device.pty.write(numbered(4));
  await gateway.prints(5);
  assert.equal(await gateway.stop(), "SIGTERM");
  gateway.assertPrinted(5);
  assert.match(gateway.stderr, /udp:.*sentences 4, bad lines 0/);
});

/** A gateway that reads a UDP port, with two talkers and a plotter. */
async function hearing(t, flags = []) {
  const port = await freePort(openUdp);
  const gateway = new Gateway(t, ["--port", `udp://127.0.0.1:${port}`, "--serve", "0", ...flags]);
  await gateway.listen().says(/serving on[^]*udp:.*connected/);
  const plotter = await connect({ port: Number(/serving on .*:(\d+)/.exec(gateway.stderr)[1]) });
  const sockets = [await openUdp(), await openUdp()];
  t.after(() => (plotter.abort(), Promise.all(sockets.map((socket) => socket.close()))));
  await gateway.says(/client .*: connected/);
  async function send(talker, text) {
    await sockets[talker].send(text, { host: "127.0.0.1", port });
    await sockets[talker].flush();
  }
  return { gateway, plotter, send };
}

test("a sentence is neither cut nor joined by another sender's datagram", async (t) => {
  const { gateway, send } = await hearing(t, ["--unchecked"]);
  await send(0, "$SDDPT,12");
  await send(1, "$HEHDT,274.1\r\n");
  await send(0, "3.5\r\n$SDDPT,9");
  await send(0, "$SDDPT,7\r\n");
  await gateway.prints(3);
  await gateway.stop();
  assert.deepEqual(gateway.messages.map(({ fields }) => fields[0]), ["274.1", "123.5", "7"]);
});

test("the parts of an AIS message go out together, and a lone one does not", async (t) => {
  const { gateway, plotter, send } = await hearing(t);
  const part = (ship, number) =>
    formatSentence(`AIVDM,2,${number},4,A,${ship},0`).replace("$", "!");
  await send(0, part("lost", 1));
  await send(1, part("late", 2));
  for (const number of [1, 2]) for (const ship of [0, 1]) await send(ship, part(ship, number));
  await gateway.prints(4);
  await gateway.stop();
  const expected = part(0, 1) + part(0, 2) + part(1, 1) + part(1, 2);
  assert.equal((await plotter.readAllText()).data, expected);
  assert.match(gateway.stderr, /sentences 4, bad lines 2/);
});

test("it shares a broadcast port, and does not hear what it sends there", LINUX_ONLY, async (t) => {
  await using plotter = await openUdp({ host: "127.255.255.255", reuseAddress: true });
  const url = `udp://127.255.255.255:${plotter.address.port}`;
  const gateway = new Gateway(t, ["--port", url, "--send", url]).listen();
  await gateway.says(/connected/);
  await using talker = await openUdp({ host: "127.0.0.1", broadcast: true });
  for (const number of [0, 1]) {
    await talker.send(numbered(number), plotter.address);
    const copies = [await plotter.receive(), await plotter.receive()];
    for (const { data } of copies) assert.equal(new TextDecoder().decode(data), numbered(number));
    assert.notEqual(copies[0].from.port, copies[1].from.port);
  }
  await gateway.stop();
  gateway.assertPrinted(2);
});

test("it joins a multicast group", NEEDS_NAMESPACES, async (t) => {
  const network = "ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo";
  const talk = `while sleep 0.1; do echo "\\$GPTXT,0*53" >/dev/udp/239.192.0.4/60004; done`;
  const line = `${network}; (${talk}) & "$@" | head -1; kill $!`;
  const flags = ["--port", "udp://239.192.0.4:60004"];
  const gateway = new Gateway(t, flags, (args) => startIsolated(line, MAIN, args)).listen();
  await gateway.ended;
  gateway.assertPrinted(1);
});

test("a network source that stays silent is opened again", async (t) => {
  await using talker = await listen({ port: 0 });
  const source = `tcp://127.0.0.1:${talker.address.port}`;
  const gateway = new Gateway(t, ["--port", source, "--silence", "20", "--reconnect", "50"]);
  await using silent = await talker.accept();
  assert.equal((await silent.read()).status, "finished");
  await using _next = await talker.accept();
  await gateway.listen().says(/silent: .*\n.*lost. No line for 50 ms/);
});

test("clients that have gone give up their places, and one that listens does not", async (t) => {
  const { feed, port, join } = await serving(t);
  const listening = await join();
  await listening.writer.close();
  for (let i = 0; i < 200; i++) await (await connect({ port })).close();
  const late = await join();
  await feed.write(numbered(0));
  for (const client of [late, listening]) {
    assert.equal((await client.readUntil("*")).data.trim(), "$GPTXT,0");
  }
});

test("an address that is in use gets one line", async (t) => {
  await using taken = await listen({ port: 0 });
  const { port } = taken.address;
  const gateway = new Gateway(t, ["--port", `tcp://127.0.0.1:${port}`, "--serve", `${port}`]);
  assert.equal(await gateway.listen().ended, 1);
  assert.match(gateway.stderr, /^gateway: Cannot listen on .*EADDRINUSE.*\n$/);
});

test("clients get each valid sentence, tidied, and a clean end at a stop", async (t) => {
  const { gateway, feed, join } = await serving(t, ["--unchecked"]);
  const [talkative, halfClosed, leaving] = [await join(), await join(), await join()];
  await talkative.writeLine("?WATCH");
  await halfClosed.writer.close();
  leaving.abort();
  await feed.write(`\\s:mast*1E\\${numbered(0).trimEnd()} \n$GPTXT,9*00\n$GPTXT,1\n`);
  await gateway.prints(2);
  await feed.write(numbered(2));
  await gateway.prints(3);
  assert.equal(await gateway.stop(), "SIGTERM", gateway.stderr);
  for (const client of [talkative, halfClosed]) {
    assert.equal((await client.readAllText()).data, `${numbered(0)}$GPTXT,1\r\n${numbered(2)}`);
  }
});

test("a client that does not read is dropped, and the other misses nothing", async (t) => {
  const { gateway, feed, join } = await serving(t);
  const [slow, quick] = [await join(), await join()];
  const long = (number) => formatSentence(`GPTXT,${number},${"x".repeat(2000)}`);
  for (let sent = 0; !/too slow/.test(gateway.stderr);) {
    assert.ok(sent < 50_000, "100 MB were kept for a client that does not read.");
    const batch = Array.from({ length: 100 }, () => long(sent++)).join("");
    await feed.write(batch);
    assert.ok(new TextDecoder().decode((await quick.readExact(batch.length)).data) === batch);
  }
  await gateway.says(RegExp(`:${slow.localAddress.port}: too slow[^]*gone`));
  await feed.write(numbered(0));
  assert.equal((await quick.readLine()).data, numbered(0).trimEnd());
  assert.equal(await gateway.stop(), "SIGTERM", gateway.stderr);
});

test("gpsd, as a client, gets a position from it", { skip: GPSD.skip }, async (t) => {
  const { gateway, feed, port } = await serving(t);
  const control = await freePort();
  // It is kept off the system's bus, and these fixes have no date that it could give to a clock.
  const env = { DBUS_SYSTEM_BUS_ADDRESS: "unix:path=/dev/null" };
  const args = ["-N", "-n", "-b", "-S", `${control}`, `tcp://127.0.0.1:${port}`];
  const gpsd = spawn(GPSD.path, args, { env, stdio: "ignore" });
  const ended = once(gpsd, "close");
  t.after(() => (gpsd.kill("SIGKILL"), ended));
  await gateway.says(/client .*: connected/);
  await using reports = await retry(() => connect({ port: control }), { retries: 8 });
  await reports.writeLine('?WATCH={"enable":true,"json":true};');
  for (let second = 10;; second++) {
    assert.ok(second < 60, "gpsd reported no position.");
    const fix = formatSentence(
      `GPGGA,1200${second},4830.000,N,01115.000,E,1,08,0.9,545.4,M,46.9,M,,`,
    );
    await feed.write(`\\s:mast*1E\\${fix}`);
    for (let line; (line = await reports.readLine({ timeout: 300 })).status === "data";) {
      const { lat, lon } = JSON.parse(line.data);
      if (lat !== undefined) return assert.deepEqual([lat, lon], [48.5, 11.25]);
    }
  }
});
