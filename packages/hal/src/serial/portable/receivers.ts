import { Buffer } from "node:buffer";
import { closeSync, constants, openSync, readSync } from "node:fs";
import type { SocketConstructorOpts } from "node:net";
import { isatty, ReadStream } from "node:tty";
import type { Inbox } from "@pendant/streams";
import type { BindingPort } from "./binding.ts";
import { unstalled } from "./promises.ts";

/** The most that is taken from the system while nobody is reading. */
export const READ_AHEAD = 64 * 1024;
const CHUNK = 4096;

/** Moves a port's input into an inbox as it comes, until that holds `READ_AHEAD` bytes. */
export interface Receiver {
  /** Takes what the system holds, if that can be done at once, and goes on if it had stopped. */
  catchUp(): void;
  /** Call it before the binding's `flush`, which acts on the input too. */
  prepareForFlush(): void;
  /** Sets whether it keeps the process alive, if it has the choice. */
  hold(isAwaited: boolean): void;
  /** Call it before closing the port. */
  stop(): void;
}

type OnLoss = (cause?: unknown) => void;

/**
 * Reads a Unix port through Node's own tty stream. The binding's reads would hold the process while
 * the port is idle, spin after a hang-up, and take the poller away from a waiting write.
 */
export class TtyReceiver implements Receiver {
  private readonly path: string;
  private readonly fd: number;
  private readonly inbox: Inbox;
  private readonly onLoss: OnLoss;
  private readonly buffer = new Uint8Array(CHUNK);
  private stream: ReadStream;
  /** Whether any input has been taken since the stream was opened. */
  private hasTaken = false;
  private isAwaited = false;
  private isStopped = false;

  /** `fd` is the binding's, which is non-blocking. */
  constructor(path: string, fd: number, inbox: Inbox, onLoss: OnLoss) {
    this.path = path;
    this.fd = fd;
    this.inbox = inbox;
    this.onLoss = onLoss;
    this.stream = this.listen();
  }

  catchUp(): void {
    if (this.isStopped) return;
    try {
      while (this.inbox.size < READ_AHEAD) {
        const length = readSync(this.fd, this.buffer, 0, CHUNK, null);
        if (length === 0 && this.isHungUp) return this.onLoss();
        if (length === 0) break;
        this.keep(length);
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "EAGAIN" && code !== "EINTR") return this.onLoss(error);
    }
    this.stream.resume();
  }

  prepareForFlush(): void {
    this.catchUp();
  }

  hold(isAwaited: boolean): void {
    if (this.isStopped) return;
    this.isAwaited = isAwaited;
    if (isAwaited) this.stream.ref();
    else this.stream.unref();
  }

  stop(): void {
    this.isStopped = true;
    this.stream.destroy();
  }

  /** An empty read does not prove it: an idle port gives one once another program sets VMIN to 0. */
  private get isHungUp(): boolean {
    return !isatty(this.fd);
  }

  private listen(): ReadStream {
    const onread = { buffer: this.buffer, callback: (length: number) => this.keep(length) };
    const stream = openStream(this.path, { onread });
    this.hasTaken = false;
    return stream.on("error", this.onLoss).on("end", () => this.noteEnd()).unref().resume();
  }

  /** The stream ends at any empty read, as when `catchUp` has taken the input that woke it. */
  private noteEnd(): void {
    if (this.isStopped) return;
    if (!this.hasTaken || this.isHungUp) return this.onLoss();
    this.stream.destroy();
    try {
      this.stream = this.listen();
    } catch (error) {
      return this.onLoss(error);
    }
    this.hold(this.isAwaited);
  }

  /** Says whether there is room for more. */
  private keep(length: number): boolean {
    this.hasTaken = true;
    this.inbox.put(this.buffer.slice(0, length));
    return this.inbox.size < READ_AHEAD;
  }
}

/** The stream gets a descriptor of its own: libuv replaces the one it is given, lock and all. */
function openStream(path: string, options: SocketConstructorOpts): ReadStream {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
  let stream: ReadStream | undefined;
  try {
    return stream = new ReadStream(fd, options);
  } finally {
    // When libuv has opened the device again for itself, it leaves this one to its caller.
    if ((stream as { _handle?: { fd: number } } | undefined)?._handle?.fd !== fd) closeSync(fd);
  }
}

/** Reads through the binding, as Windows must. A read cannot be withdrawn, so the inbox keeps it. */
export class BindingReceiver implements Receiver {
  private readonly port: BindingPort;
  private readonly inbox: Inbox;
  private readonly onLoss: OnLoss;
  private readonly buffer = Buffer.alloc(CHUNK);
  private isReading = false;
  /** Whether a flush may make the read fail. After a real failure, the next fails too. */
  private mayBeAborted = false;
  private isStopped = false;

  constructor(port: BindingPort, inbox: Inbox, onLoss: OnLoss) {
    this.port = port;
    this.inbox = inbox;
    this.onLoss = onLoss;
    this.catchUp();
  }

  catchUp(): void {
    if (this.isReading || this.isStopped || this.inbox.size >= READ_AHEAD) return;
    this.isReading = true;
    unstalled(this.port.read(this.buffer, 0, CHUNK)).then(({ bytesRead }) => {
      this.isReading = false;
      if (this.isStopped) return;
      if (bytesRead > 0) this.inbox.put(new Uint8Array(this.buffer.subarray(0, bytesRead)));
      this.catchUp();
    }, (cause) => {
      if (!this.mayBeAborted) return this.onLoss(cause);
      this.isReading = this.mayBeAborted = false;
      this.catchUp();
    });
  }

  prepareForFlush(): void {
    this.mayBeAborted = true;
  }

  hold(): void {}

  stop(): void {
    this.isStopped = true;
  }
}
