import assert from "node:assert/strict";
import { once } from "node:events";
import { Duplex as NodeDuplex, PassThrough, Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { sleep, UsageError } from "@pendant/futures";
import { Duplex, pipe, Reader, StreamError, Writer } from "@pendant/streams";
import { runtime } from "../../../test-support/runtime.ts";
import { data, FINISHED, line, rejects, socketPair, TIMEOUT, utf8 } from "./support.ts";

test("chunks may be strings, buffers or views, and empty or huge", async () => {
  const huge = "x".repeat(200_000);
  const chunks = [
    "a\ud83d",
    "",
    "\ude00",
    utf8("b").buffer,
    new DataView(utf8("-c").buffer, 1),
    huge,
  ];
  assert.deepEqual(await Reader.from(chunks).readAllText(), data(`a😀bc${huge}`));
});

test("a chunk that is not bytes or text is an error, not an end", async () => {
  await rejects(Reader.from([1, 2, 3]).read(), UsageError);
  await rejects(Reader.from([null]).read(), UsageError);
});

test("an async generator's late chunk goes to the next read, and close ends it", async () => {
  const gate = Promise.withResolvers();
  let hasEnded = false;
  const reader = Reader.from((async function* () {
    try {
      yield await gate.promise;
      yield "unread";
    } finally {
      hasEnded = true;
    }
  })());
  assert.deepEqual(await reader.readLine({ timeout: 1 }), TIMEOUT);
  gate.resolve("late\n");
  assert.deepEqual(await reader.readLine(), line("late"));
  await reader.close();
  assert.ok(hasEnded);
});

test("a web byte stream loses nothing to withdrawn reads, and is unlocked by close", async () => {
  let controller;
  const stream = new ReadableStream({ type: "bytes", start: (given) => void (controller = given) });
  const reader = Reader.from(stream);
  assert.throws(() => Reader.from(stream), UsageError);
  for (const char of "abc") {
    assert.deepEqual(await reader.readLine({ timeout: 1 }), TIMEOUT);
    controller.enqueue(utf8(char));
    reader.tryReadLine();
  }
  controller.enqueue(utf8("\n"));
  assert.deepEqual(await reader.readLine(), line("abc"));
  await reader.close();
  assert.equal(stream.locked, false);
});

test("a response body is read, and a reader can be one", async () => {
  const reader = Reader.from(new Response("head\nrest").body);
  assert.deepEqual(await reader.readLine(), line("head"));
  assert.equal(await new Response(reader.toReadableStream()).text(), "rest");
  assert.equal(reader.isOpen, false);
});

test("Node streams can be made of a reader and a writer", async () => {
  const { reader, writer } = pipe();
  Writable.fromWeb(writer.toWritableStream()).end("through");
  assert.equal(await text(Readable.fromWeb(reader.toReadableStream())), "through");
});

test("what a Node stream had buffered is read before its error", async () => {
  const [stream, error] = [new PassThrough(), new Error("reset")];
  const reader = Reader.from(stream);
  stream.write("kept\n");
  await sleep(1);
  stream.destroy(error);
  await sleep(1);
  assert.deepEqual(await reader.readLine(), line("kept"));
  await rejects(reader.readLine(), error);
});

test("a Node stream that has ended or been destroyed already does not hang a read", async () => {
  const ended = Readable.from(["a"]);
  await text(ended);
  assert.deepEqual(await Reader.from(ended).read(), FINISHED);
  await rejects(Reader.from(new PassThrough().destroy()).read(), StreamError);
});

test("an endless Node stream is read only a little ahead", async () => {
  let produced = 0;
  await using reader = Reader.from(
    new Readable({
      read() {
        produced += 1000;
        this.push(new Uint8Array(1000));
      },
    }),
  );
  await reader.readExact(1);
  await sleep(20);
  assert.ok(produced < 300_000, `${produced} bytes were read`);
});

test("a Node stream that fails a write or its end fails the close", async () => {
  const error = new Error("no space");
  for (const failing of ["write", "final"]) {
    const stream = new Writable({
      write: (_chunk, _encoding, done) => done(failing === "write" ? error : null),
      final: (done) => done(error),
    });
    const writer = Writer.to(stream);
    writer.write("a");
    await rejects(writer.close(), error);
  }
});

test("a socket can answer a peer that has finished sending", async () => {
  const [near, far] = await socketPair();
  await using client = Duplex.over(near);
  const server = Duplex.over(far);
  client.write("request");
  await client.writer.close();
  assert.deepEqual(await server.readAllText(), data("request"));
  await sleep(5);
  server.write("reply");
  await server.close();
  assert.deepEqual(await client.readAllText(), data("reply"));
  assert.ok(far.destroyed);
});

test("closing a socket's reader leaves its writer working", async () => {
  const [near, far] = await socketPair();
  const writer = Writer.to(near);
  await Reader.from(near).close();
  writer.write("still here");
  await writer.close();
  const closed = once(near, "close");
  near.ref();
  assert.equal(await text(far), "still here");
  await closed;
});

test("discardInput drops a chunk that came after its read had timed out", async () => {
  const gate = Promise.withResolvers();
  const reader = Reader.from((async function* () {
    yield await gate.promise;
    yield "fresh";
  })());
  assert.deepEqual(reader.tryRead(), TIMEOUT);
  gate.resolve("stale");
  await sleep(1);
  reader.discardInput();
  assert.deepEqual(await reader.readAllText(), data("fresh"));
});

for (const kind of ["Node", "web"]) {
  test(`a large write to a slow ${kind} stream is seen to move, so disposal waits for it`, async () => {
    const unsent = [];
    const take = () => void unsent.push(writer.unsent);
    const writer = Writer.to(
      kind === "web"
        ? new WritableStream({ write: take })
        : new Writable({ write: (_chunk, _encoding, done) => done(take()) }),
    );
    await writer.write(new Uint8Array(2 ** 20));
    await writer.close();
    const sends = unsent.map((bytes, i) => bytes - (unsent[i + 1] ?? 0));
    assert.deepEqual([unsent[0], sends[0]], [2 ** 20, 2048]);
    assert.ok(Math.max(...sends) <= 256 * 1024);
  });
}

async function denoPair() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return await Promise.all([Deno.connect(listener.addr), listener.accept()]);
}

const SOCKETS = { Node: socketPair, ...runtime === "deno" && { Deno: denoPair } };

for (const [kind, connect] of Object.entries(SOCKETS)) {
  test(`each direction of a ${kind} socket ends by itself`, async () => {
    const [client, server] = (await connect()).map((socket) => Duplex.over(socket));
    assert.deepEqual(await server.read({ timeout: 1 }), TIMEOUT);
    await client.write("request");
    await client.writer.close();
    assert.deepEqual(await server.readAllText(), data("request"));
    await server.write("reply");
    await server.close();
    assert.deepEqual(await client.readAllText(), data("reply"));
    await client.close();
  });
}

for (const [kind, connect] of Object.entries(SOCKETS)) {
  test(`a ${kind} socket closes though its peer reads nothing until it has sent`, async () => {
    const [client, server] = (await connect()).map((socket) => Duplex.over(socket));
    const large = new Uint8Array(12_000_000);
    await client.write(large);
    const closed = client.close().then();
    await server.write(large);
    await server.flush();
    assert.equal(
      (await server.readExact(large.length, { maxLength: large.length })).status,
      "data",
    );
    await Promise.all([closed, server.close()]);
  });
}

for (const [kind, connect] of Object.entries(SOCKETS)) {
  test(`a line that the end of a ${kind} socket cuts short is a fragment`, async () => {
    const [near, far] = await connect();
    const sender = Duplex.over(near);
    await using reader = kind === "Node" ? Reader.from(far) : Duplex.over(far);
    await sender.write("21.5\n21.");
    await sender.close();
    assert.deepEqual(await Array.fromAsync(reader.lines()), [line("21.5"), line("21.", true)]);
  });
}

for (const [kind, connect] of Object.entries(SOCKETS)) {
  test(`closing a ${kind} socket does not reset a peer that is still sending`, async () => {
    const [client, server] = (await connect()).map((socket) => Duplex.over(socket));
    await server.write(new Uint8Array(16_000_000));
    await client.peek(1);
    await client.write(new Uint8Array(1_000_000));
    const closed = client.close().then();
    await server.flush();
    assert.equal((await server.readAll()).data.length, 1_000_000);
    await Promise.all([closed, server.close()]);
  });
}

test("a web stream pair closes though its output is held up by unread input", async () => {
  const stream = Duplex.over(new TransformStream());
  await stream.write("unread");
  assert.deepEqual(await stream.close(), { status: "closed" });
});

test("input that never ends does not hold up a close", async () => {
  const readable = new ReadableStream({ pull: (controller) => controller.enqueue(utf8("x")) });
  const writable = new WritableStream({ close: () => new Promise((done) => setTimeout(done, 5)) });
  assert.deepEqual(await Duplex.over({ readable, writable }).close(), { status: "closed" });
  assert.deepEqual([readable.locked, writable.locked], [false, false]);
});

test("a connection lingers on unread input, even if its writer was closed first", async () => {
  const socket = new NodeDuplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const stream = Duplex.over(socket);
  socket.push("unread");
  await stream.peek();
  await stream.writer.close();
  const closing = stream.close();
  assert.equal(socket.destroyed, false);
  assert.deepEqual([await closing, socket.destroyed], [{ status: "closed" }, true]);
});
