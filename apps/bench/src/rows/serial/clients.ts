// Each library's way of doing the same few things with a port.
import { once } from "node:events";
import { openSerial, type SerialPort } from "@pendant/hal";
import { run, type Task } from "@pendant/task";

const baudRate = 115200;

/** What a row asks of a port. */
export interface Client {
  /** Sends `request` and waits for as many bytes, until `onReply` gives false. */
  converse(request: Uint8Array, onReply: (reply: Uint8Array) => boolean): PromiseLike<void>;
  /** Sends `block` `count` times, as fast as it is taken, until `onChunk` gives false. */
  stream(
    block: Uint8Array,
    count: number,
    onChunk: (chunk: Uint8Array) => boolean,
  ): PromiseLike<unknown>;
  /** Reads lines until `onLine` gives false, and fails if one takes more than `timeout` ms. */
  readLines(timeout: number, onLine: (line: string) => boolean): PromiseLike<void>;
  /** Starts to wait for input that never comes. */
  listen(): void;
}

/** Opens a port. It stays open until the process ends. */
export type Open = (path: string) => Promise<Client>;

function dataOf<T>(result: { status: string; data?: T }): T {
  if (result.data === undefined) throw new Error(`A read gave ${result.status}`);
  return result.data;
}

function listen(port: SerialPort): void {
  port.read().catch(() => {});
}

export const withTasks: Open = async (path) => {
  const port = await openSerial(path, { baudRate });
  function* converse(request: Uint8Array, onReply: (reply: Uint8Array) => boolean): Task<void> {
    do yield* port.write(request); while (onReply(dataOf(yield* port.readExact(request.length))));
  }
  function* send(block: Uint8Array, count: number): Task<void> {
    for (let i = 0; i < count; i++) yield* port.write(block);
  }
  function* receive(onChunk: (chunk: Uint8Array) => boolean): Task<void> {
    while (onChunk(dataOf(yield* port.read())));
  }
  function* readLines(timeout: number, onLine: (line: string) => boolean): Task<void> {
    while (onLine(dataOf(yield* port.readLine({ timeout }))));
  }
  return {
    readLines: (timeout, onLine) => run(readLines(timeout, onLine)),
    converse: (request, onReply) => run(converse(request, onReply)),
    stream: (block, count, onChunk) =>
      Promise.all([run(send(block, count)), run(receive(onChunk))]),
    listen: () => listen(port),
  };
};

export const withAwait: Open = async (path) => {
  const port = await openSerial(path, { baudRate });
  async function send(block: Uint8Array, count: number): Promise<void> {
    for (let i = 0; i < count; i++) await port.write(block);
  }
  async function receive(onChunk: (chunk: Uint8Array) => boolean): Promise<void> {
    while (onChunk(dataOf(await port.read())));
  }
  return {
    async readLines(timeout, onLine): Promise<void> {
      while (onLine(dataOf(await port.readLine({ timeout }))));
    },
    async converse(request, onReply): Promise<void> {
      do await port.write(request); while (onReply(dataOf(await port.readExact(request.length))));
    },
    stream: (block, count, onChunk) => Promise.all([send(block, count), receive(onChunk)]),
    listen: () => listen(port),
  };
};

/** Plain "data" events, which is its fastest way: a parser only for lines, and no promise for each. */
export const withSerialport: Open = async (path) => {
  const { ReadlineParser, SerialPort } = await import("serialport");
  const port = new SerialPort({ path, baudRate });
  await once(port, "open");
  // On Node 26.10 it stalls until some other callback runs its microtasks. This supplies one.
  const { poller } = port.port as unknown as { poller: NodeJS.EventEmitter };
  for (const event of ["readable", "writable"]) poller.on(event, () => setImmediate(() => {}));
  const receive = (onChunk: (chunk: Uint8Array) => boolean): Promise<void> =>
    new Promise((resolve) =>
      port.on("data", (chunk: Uint8Array) => {
        if (onChunk(chunk)) return;
        port.removeAllListeners("data");
        resolve();
      })
    );
  async function send(block: Uint8Array, count: number): Promise<void> {
    for (let i = 0; i < count; i++) if (!port.write(block)) await once(port, "drain");
  }
  return {
    readLines: (timeout, onLine) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error("A read gave timeout")), timeout);
        const parser = port.pipe(new ReadlineParser({ delimiter: "\r\n" }));
        parser.on("data", (line: string) => {
          if (onLine(line)) return void timer.refresh();
          clearTimeout(timer);
          port.unpipe(parser);
          resolve();
        });
      }),
    converse(request, onReply): Promise<void> {
      let partial: Uint8Array | undefined;
      port.write(request);
      return receive((chunk) => {
        const reply = partial === undefined ? chunk : Uint8Array.of(...partial, ...chunk);
        partial = reply.length < request.length ? reply : undefined;
        if (partial !== undefined) return true;
        if (!onReply(reply)) return false;
        port.write(request);
        return true;
      });
    },
    stream: (block, count, onChunk) => Promise.all([send(block, count), receive(onChunk)]),
    listen: () => void port.on("data", () => {}),
  };
};
