import process from "node:process";
import { Writer } from "@pendant/streams";
import type { HostAndPort } from "@pendant/streams/net";
import { channel, CLOSED, type Receiver } from "@pendant/sync";
import { all, scope, type Task } from "@pendant/task";
import { Clients } from "./clients.ts";
import type { Feed, Lines, Message } from "./feed.ts";
import { reportReady } from "./service.ts";
import type { Targets } from "./targets.ts";

/** How many messages may wait for the output before the ports are made to wait. */
const BACKLOG = 256;

/** Who gets the sentences, beside standard output. */
export interface Outputs {
  /** Where to serve TCP clients, if anywhere. */
  readonly serve: HostAndPort | undefined;
  readonly targets: Targets;
}

/**
 * Prints the feeds' messages until it is cancelled, and then a summary.
 * @throws {DeviceError | SocketError} if a port or `serve` cannot be opened at the start.
 */
export function gateway(feeds: readonly Feed[], { serve, targets }: Outputs): Task<unknown> {
  return scope(function* (s) {
    const ports: (Lines | undefined)[] = [];
    for (const feed of feeds) ports.push(s.use(yield* feed.openAtStart()));
    const clients = new Clients();
    if (serve !== undefined) yield* clients.serveIn(s, serve);
    yield* targets.openIn(s);
    yield* reportReady(s, `Reading ${feeds.map(({ name }) => name).join(", ")}`);
    s.defer(() => feeds.forEach((feed) => feed.printSummary()));

    // Each feed keeps one place reserved while it waits for a line.
    const messages = channel<Message>(BACKLOG + feeds.length);
    using sender = messages.sender;
    // A cancel leaves a draining child running: it ends once the sender has closed.
    s.spawn(print(messages.receiver, clients, targets), { drain: true });
    yield* all(feeds.map((feed, index) => feed.follow(ports[index], sender)));
  });
}

function* print(receiver: Receiver<Message>, clients: Clients, targets: Targets): Task<void> {
  const output = Writer.to(process.stdout);
  try {
    for (let batch; (batch = yield* receiver.receiveMany()) !== CLOSED;) {
      const lines = batch.flatMap(({ found }) => found.map(({ text }) => `${text}\r\n`));
      clients.send(lines.join(""));
      yield* targets.send(lines);
      for (const { port, found } of batch) {
        for (const { sentence } of found) {
          yield* output.writeLine(JSON.stringify({ port, ...sentence }));
        }
      }
      yield* output.flush();
    }
  } finally {
    // All is flushed unless the output has failed or is stuck. Then nothing should wait for it.
    receiver.close();
    output.abort();
  }
}
