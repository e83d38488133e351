import { type Future, Waker } from "@pendant/futures";
import { CAN_ERR_FLAG } from "../can/abi.ts";
import type { CanSocket, Subscription } from "../can/driver.ts";
import { decodeFrame, idAt } from "../can/frames.ts";
import type { CanFrame } from "../can/types.ts";
import { Closing } from "../lifetime.ts";
import { ERRNO } from "../sys/errno.ts";
import type { Wakeup } from "../sys/polled-file.ts";

/** How many frames wait to be read before more are dropped: about what Linux holds by default. */
const CAPACITY = 512;

/** What a socket needs of its bus. */
export interface Wire {
  readonly path: string;
  write(bytes: Uint8Array, from: Node): number;
  leave(node: Node): void;
}

/** What a bus needs of its sockets. */
export type Node = Pick<SimulatedSocket<unknown>, "hear" | "fail" | "writable">;

/** A raw socket on a simulated bus. */
export class SimulatedSocket<T> implements CanSocket<T> {
  readonly path: string;
  readonly readable: Wakeup = wakeup();
  readonly writable: Wakeup = wakeup();
  isClosed = false;
  private readonly wire: Wire;
  private readonly wanted: Subscription;
  private readonly decode: (frames: CanFrame[]) => T[];
  private readonly frames: CanFrame[] = [];
  private lost = 0;
  private lostSinceLast = 0;
  private failure = 0;
  private hasFailed = false;

  constructor(wire: Wire, wanted: Subscription, decode: (frames: CanFrame[]) => T[]) {
    this.path = wire.path;
    this.wire = wire;
    this.wanted = wanted;
    this.decode = decode;
  }

  take(): T[] | number {
    if (this.failure !== 0 && !this.hasFailed) {
      this.hasFailed = true;
      return this.failure;
    }
    return this.frames.length > 0 ? this.decode(this.frames.splice(0, 64)) : -ERRNO.EAGAIN;
  }

  write(bytes: Uint8Array): number {
    return this.failure || this.wire.write(bytes, this);
  }

  countLost(): number {
    return this.lost;
  }

  close(): Future<void> {
    this.isClosed = true;
    this.fail(-ERRNO.EBADF);
    return new Closing();
  }

  /** Is told of each frame on the bus. */
  hear(bytes: Uint8Array, timestamp: number, isEcho: boolean): void {
    const { filters, echo, errors } = this.wanted;
    const heard = idAt(bytes, 0);
    const passes = heard & CAN_ERR_FLAG
      ? errors
      : filters.some(({ id, mask }) => ((heard ^ id) & mask) === 0);
    if (!passes || isEcho && !echo) return;
    if (this.frames.length === CAPACITY) {
      this.lost++;
      this.lostSinceLast++;
      return;
    }
    this.frames.push(decodeFrame(bytes, 0, bytes.length, timestamp, this.lostSinceLast, isEcho));
    this.lostSinceLast = 0;
    this.readable.wake();
  }

  /** Takes it off the bus for good. */
  fail(result: number): void {
    this.failure = result;
    this.wire.leave(this);
    this.readable.wake();
    this.writable.wake();
  }
}

function wakeup(): Wakeup {
  const waker = new Waker();
  return {
    wait: (cx, reason) => waker.store(cx, reason),
    wake: () => waker.wake(),
    cancel: () => waker.clear(),
  };
}
