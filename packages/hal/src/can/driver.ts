// The part of CAN that differs between the kernel and a simulation. A number is `-errno`.
import type { Future } from "@pendant/futures";
import type { Wakeup } from "../sys/polled-file.ts";
import type { KernelFilter } from "./frames.ts";

/** What a raw socket receives. */
export interface Subscription {
  readonly filters: readonly KernelFilter[];
  readonly echo: boolean;
  /** Whether it receives error frames. */
  readonly errors: boolean;
}

/** A socket that is bound to one interface. */
export interface CanSocket<T> {
  /** The interface's name. */
  readonly path: string;
  readonly isClosed: boolean;
  readonly readable: Wakeup;
  readonly writable: Wakeup;
  /** Gives some of what has arrived. Only one call, here or to `write`, is told of each failure. */
  take(): T[] | number;
  /** Whether the last `take` left nothing, so that `readable` will tell of all that has come since. */
  readonly isEmptied?: boolean;
  /** Gives `-EAGAIN` if `writable` will tell of room, and `-ENOBUFS` if nothing will. */
  write(bytes: Uint8Array): number;
  countLost(): number;
  /** Wakes both directions. */
  close(): Future<void>;
}
