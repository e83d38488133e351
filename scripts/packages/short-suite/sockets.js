import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { copy } from "@pendant/streams";
import { connect, listen, openUdp, serve } from "@pendant/streams/net";
import { all, main, scope } from "@pendant/task";

async function echo(s, address) {
  const listener = s.use(await listen(address));
  s.background(serve(listener, (peer) => copy(peer, peer)));
  const client = s.use(await connect(listener.address));
  await client.write("21.");
  assert.equal((await client.readLine({ timeout: 20 })).status, "timeout");
  await client.write("5\n");
  assert.equal((await client.readLine()).data, "21.5");

  const sent = randomBytes(4_000_000);
  const [, { data }] = await all([client.write(sent), client.readExact(sent.length)]);
  assert.ok(sent.equals(Buffer.from(data)));
  await client.close();
  return listener.address;
}

await main(async () => {
  const address = await scope((s) => echo(s, { port: 0 }));
  await assert.rejects(async () => await connect(address), { code: "ECONNREFUSED" });
  await scope((s) => echo(s, { path: `${crypto.randomUUID()}.sock` }));

  await scope(async (s) => {
    // What was written before a close arrives, and then the end.
    const listener = s.use(await listen({ port: 0 }));
    const client = s.use(await connect(listener.address));
    const peer = s.use(await listener.accept());
    await client.writeLine("goodbye");
    await client.close();
    assert.equal((await peer.readLine()).data, "goodbye");
    assert.equal((await peer.readLine()).status, "finished");

    const socket = s.use(await openUdp({ host: "127.0.0.1" }));
    await socket.send("ping", socket.address);
    assert.equal(String(Buffer.from((await socket.receive()).data)), "ping");
  });
});
console.log("passed");
