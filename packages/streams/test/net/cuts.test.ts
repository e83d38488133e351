// However a transfer is cut, its reader gets all of it or an error, and all that had arrived.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import process from "node:process";
import { test } from "node:test";
import fc from "fast-check";
import { sleep } from "@pendant/futures";
import { openSerial } from "@pendant/hal";
import { Duplex, pipe } from "@pendant/streams";
import { connect, listen, serve } from "@pendant/streams/net";
import { openProcess } from "@pendant/streams/process";
import { never, run } from "@pendant/task";
import { runtime } from "../../../../test-support/runtime.ts";
import { scratchDirectory, socketPair } from "../support.ts";
import { makeCertificate } from "./support.ts";

const tls = makeCertificate();
/** More than the kernels at both ends hold. It has no line ending but its last byte. */
const TEXT = Buffer.alloc(24_000_000, "abcdefghijklmnopqrstuvwxyz012");
/** This much reaches the peer's kernel at once. */
const SMALL = 20_000;

const message = (size) => Buffer.concat([TEXT.subarray(0, size - 1), Buffer.from("\n")]);
const dispose = (stream) => stream[Symbol.asyncDispose]();
const ignore = () => {};

/** Reads to the end, and gives the text, and whether anything said that it was cut. */
async function receive(reader) {
  let text = "";
  let isCut = false;
  try {
    for await (const line of reader.lines({ keepEnding: true, maxLength: TEXT.length })) {
      text += line.data;
      isCut = line.fragment;
    }
    return { text, isCut: isCut || text === "", hasFailed: false };
  } catch {
    return { text, isCut: true, hasFailed: true };
  }
}

/** Writes until something fails, as a peer does that sends heartbeats. */
async function ping(peer, count) {
  for (let i = 0; i < count && peer.state === "open"; i++) {
    await peer.writeLine("PING").catch(ignore);
    await sleep(2);
  }
}

/** Each sends `part` of the `whole`, and ends. `arrives` is how much the reader must then get. */
const WAYS = {
  async abort({ sender, part }) {
    await sender.write(part);
    sender.abort();
  },
  async "abort after a flush"({ sender, part, peer }) {
    await sender.write(part.subarray(0, SMALL));
    await sender.flush();
    await peer.peek();
    sender.abort();
  },
  async "abort of the writer, and a close"({ sender, part }) {
    await sender.write(part);
    (sender.writer ?? sender).abort();
    await sender.close();
  },
  async stall({ sender }) {
    // The text goes on for longer than any kernel takes it.
    while ((await sender.write(TEXT.subarray(0, 29 * 20_000))).status === "accepted");
    await dispose(sender).catch(ignore);
  },
  async "close, under heartbeats"({ sender, whole, peer, pings }) {
    await sender.write(whole);
    const closing = sender.close({ timeout: Infinity }).then();
    await Promise.race([closing, sleep(50).then()]);
    await ping(peer, pings);
    return { arrives: whole.length, closing };
  },
  async "close and abort, before writes that fail"({ sender, whole, peer }) {
    await sender.write(whole.subarray(0, SMALL));
    await sender.flush();
    await sender.writer.close();
    sender.abort();
    await ping(peer, 20);
    return { arrives: Math.min(whole.length, SMALL) };
  },
};

/** The same, by a handler of `serve`. */
const HANDLERS = {
  async "a handler that throws"(client, part) {
    await client.write(part);
    throw new Error("The database has gone.");
  },
  async "a handler that is cancelled"(client, part, cancel) {
    await client.write(part);
    cancel();
    await never();
  },
};

const STALLING = { timeout: 100 };
const ALL_WAYS = Object.keys(WAYS);
const CUTS = ALL_WAYS.slice(0, 4);

function sockets(listening, connecting = {}) {
  return async (isServer, options, handler?) => {
    using directory = scratchDirectory();
    const listener = await listen({ ...listening(directory), ...isServer && options });
    const dial = () => connect({ ...listener.address, ...connecting });
    if (handler === undefined) {
      const client = await dial();
      const server = await listener.accept();
      await listener.close();
      if (isServer) return [server, client];
      // Only after the handshake, which a loaded machine could not make within a short `timeout`.
      client.output.timeout = client.input.rules.timeout = options.timeout ?? Infinity;
      return [client, server];
    }
    const server = run(
      serve(
        listener,
        async (client) => (await client.read(), handler(client, () => server.cancel())),
        {
          drain: 0,
          onError: ignore,
        },
      ),
    );
    server.catch(ignore);
    const client = await dial();
    await client.write("?");
    return [{ abort: () => server.cancel() }, client];
  };
}

/** `open` gives a sender and its peer. One that `hasNoReset` shows a cut only by a `fragment`. */
const TRANSPORTS = {
  TCP: { open: sockets(() => ({ port: 0 })) },
  TLS: { open: sockets(() => ({ port: 0, tls }), { tls: { ca: tls.cert } }) },
  "a Unix socket": { open: sockets((folder) => ({ path: folder.file() })), hasNoReset: true },
  "a Node socket": {
    ways: ALL_WAYS,
    async open(isServer, options) {
      const [client, server] = await socketPair();
      const [near, far] = isServer ? [server, client] : [client, server];
      return [Duplex.over(near, options), Duplex.over(far)];
    },
  },
  ...runtime === "deno" && {
    "a Deno connection": {
      ways: ALL_WAYS.filter((way) => !CUTS.includes(way)),
      async open(isServer) {
        using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
        const ends = await Promise.all([Deno.connect(listener.addr), listener.accept()]);
        return (isServer ? ends.reverse() : ends).map((end) => Duplex.over(end));
      },
    },
  },
  "a network serial port": {
    ways: CUTS,
    async open(isServer, options) {
      await using listener = await listen({ port: 0, ...isServer && options });
      const url = `tcp://127.0.0.1:${listener.address.port}`;
      const port = await openSerial(url, { baudRate: 2e9, ...!isServer && options });
      const server = await listener.accept();
      return isServer ? [server, port] : [port, server];
    },
  },
  "a pipe in memory": {
    ways: CUTS,
    open(_, options) {
      const { reader, writer } = pipe({ capacity: SMALL });
      writer.output.timeout = options.timeout ?? Infinity;
      return [writer, reader];
    },
  },
  "a child's output": { ways: ["SIGKILL", "SIGTERM", "disposal"], hasNoReset: true },
};

/** Cuts one transfer, and gives what its reader got. */
async function cut(transport, way, { whole, part, isServer, delay, pings }) {
  if (transport.open === undefined) {
    await using child = await openProcess("sh", ["-c", `head -c ${part.length}; exec sleep 60`]);
    await child.stdin.write(part);
    await child.stdout.peek();
    await sleep(delay);
    if (way === "disposal") await dispose(child);
    else child.kill(way);
    return await receive(child.stdout);
  }
  const handler = HANDLERS[way] && ((client, cancel) => HANDLERS[way](client, part, cancel));
  const options = way === "stall" ? STALLING : {};
  const [sender, peer] = await transport.open(isServer, options, handler);
  try {
    const outcome = await WAYS[way]?.({ sender, peer, whole, part, pings });
    await sleep(delay);
    if (peer.state !== undefined && outcome === undefined) await ping(peer, pings);
    const received = await receive(peer);
    await outcome?.closing;
    const isSmall = handler !== undefined && part.length <= SMALL && pings === 0;
    return { ...received, arrives: isSmall ? part.length : outcome?.arrives };
  } finally {
    sender.abort();
    peer.abort();
  }
}

const size = fc.oneof(
  fc.integer({ min: 2, max: SMALL }),
  fc.integer({ min: SMALL, max: 600_000 }),
  fc.integer({ min: 600_000, max: 3_000_000 }),
);
const plans = fc.record({
  size,
  share: fc.double({ min: 0, max: 1, noNaN: true }),
  isServer: fc.boolean(),
  delay: fc.integer({ min: 0, max: 10 }),
  pings: fc.constantFrom(0, 1, 3),
});

for (const [title, transport] of Object.entries(TRANSPORTS)) {
  for (const way of transport.ways ?? [...ALL_WAYS, ...Object.keys(HANDLERS)]) {
    test(`over ${title}, the reader gets all or an error after ${way}`, async () => {
      const numRuns = Number(process.env.PENDANT_CUTS ?? (way === "stall" ? 2 : 6));
      const property = fc.asyncProperty(plans, async ({ size, share, ...plan }) => {
        const whole = message(size);
        const part = whole.subarray(0, Math.max(Math.floor(share * (size - 1)), 1));
        const { text, isCut, hasFailed, arrives = 0 } = await cut(transport, way, {
          whole,
          part,
          ...plan,
        });
        const sent = way === "stall" ? TEXT : whole;
        assert.ok(sent.subarray(0, text.length).equals(Buffer.from(text)), "The bytes differ.");
        assert.ok(text.length >= arrives, `Only ${text.length} of ${arrives} bytes were given.`);
        const isTold = hasFailed || (transport.hasNoReset || arrives > 0 && way in WAYS) && isCut;
        assert.ok(text.length === size || isTold, `A clean end came after ${text.length} bytes.`);
      });
      await fc.assert(property, { seed: 24, numRuns, endOnFailure: true });
    });
  }
}
