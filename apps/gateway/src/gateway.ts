import process from "node:process";
import type { SerialPort } from "@pendant/hal";
import { Writer } from "@pendant/streams";
import { channel, CLOSED, type Receiver } from "@pendant/sync";
import { all, scope, type Task } from "@pendant/task";
import type { Feed, Message } from "./feed.ts";

/** How many messages may wait for the output before the ports are made to wait. */
const BACKLOG = 256;

/**
 * Prints the feeds' messages until it is cancelled, and then a summary.
 * @throws {DeviceError} if a port cannot be opened at the start.
 */
export function gateway(feeds: readonly Feed[]): Task<unknown> {
  return scope(function* (s) {
    const ports: SerialPort[] = [];
    for (const feed of feeds) ports.push(s.use(yield* feed.open()));
    s.defer(() => feeds.forEach((feed) => feed.printSummary()));

    // Each feed keeps one place reserved while it waits for a line.
    const messages = channel<Message>(BACKLOG + feeds.length);
    using sender = messages.sender;
    // A cancel leaves a draining child running: it ends once the sender has closed.
    s.spawn(print(messages.receiver), { drain: true });
    yield* all(feeds.map((feed, index) => feed.follow(ports[index], sender)));
  });
}

function* print(receiver: Receiver<Message>): Task<void> {
  const output = Writer.to(process.stdout);
  try {
    for (let batch; (batch = yield* receiver.receiveMany()) !== CLOSED;) {
      for (const message of batch) yield* output.writeLine(JSON.stringify(message));
      yield* output.flush();
    }
  } finally {
    // All is flushed unless the output has failed or is stuck. Then nothing should wait for it.
    receiver.close();
    output.abort();
  }
}
