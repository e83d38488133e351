import assert from "node:assert/strict";
import { test } from "node:test";
import { join, map } from "@pendant/futures";
import { connect, listen, openUdp } from "@pendant/streams/net";
import { all, attempt } from "@pendant/task";
import { oneshot } from "@pendant/sync";

/** Has `combine` abandon `wait` once that has taken its item. */
async function abandon(combine, wait) {
  const { sender, receiver } = oneshot();
  const taken = map(wait, (item) => (sender.send(1), item));
  const broken = map(receiver.receive(), () => assert.fail("a sibling"));
  assert.match((await attempt(combine(taken, broken))).error.message, /a sibling/);
}

for (const [name, combine] of Object.entries({ join, all: (...inputs) => all(inputs) })) {
  test(`a datagram that ${name} abandons is the next one again`, async () => {
    await using socket = await openUdp();
    for (const byte of [1, 2]) await socket.send(Uint8Array.of(byte), socket.address);
    await abandon(combine, socket.receive());
    assert.deepEqual([(await socket.receive()).data[0], (await socket.receive()).data[0]], [1, 2]);
  });

  test(`a connection that ${name} abandons is accepted again, whole`, async () => {
    await using listener = await listen({ port: 0 });
    await using client = await connect(listener.address);
    await client.writer.write("hello\n");
    await abandon(combine, listener.accept());
    await using connection = await listener.accept();
    assert.equal((await connection.readLine()).data, "hello");
  });
}
