/** glibc's name. musl's loader also answers to it, with itself. */
export const LIBC = "libc.so.6";

/** A C parameter: `int`, `unsigned`, `size_t` or `unsigned long`, or a pointer to a typed array. */
export type Parameter = "int" | "unsigned" | "size" | "buffer";

/** A C function of up to four parameters. */
export type Call = (a?: unknown, b?: unknown, c?: unknown, d?: unknown) => number;

/** One runtime's way of calling C. */
export interface Ffi {
  /** Finds a function of libc. A "size" result may really be a bigint. */
  bind(name: string, parameters: readonly Parameter[], result?: "int" | "size"): Call;
  /** This thread's `errno`. Allocate nothing between the call and this: the collector may set it. */
  errno(): number;
  /** Turns a number into what a "size" parameter takes. */
  size(value: number | bigint): unknown;
  /** The address of the first byte. */
  addressOf(bytes: Uint8Array): bigint;
  /** Makes the bell that suits this runtime and thread. */
  bell(epoll: Epoll): Bell;
}

/** What an event carries in place of a descriptor when it comes from `interrupt`. */
export const INTERRUPT = -1;

/** The reactor's epoll descriptor, as a bell sees it. */
export interface Epoll {
  readonly fd: number;
  /** Room for the events of one `epoll_wait`. */
  readonly events: Int32Array;
  /** How many events fit in `events`. */
  readonly capacity: number;
  /** Wakes those who wait for the first `count` events in `events`. */
  dispatch(count: number): void;
  /** Fetches and dispatches the events that are ready, without waiting. */
  turn(): void;
  /** Ends an `epoll_wait` that is in progress on another thread, with an event for `INTERRUPT`. */
  interrupt(): void;
}

/** Brings the events of an epoll descriptor into the runtime's event loop. */
export interface Bell {
  /** Somebody is waiting: keep the process alive. */
  hold(): void;
  /** Nobody is waiting: go on delivering events, but let the process exit. */
  release(): void;
  /** Stops for good, and calls back once it has let go. A bell without it lasts as the process does. */
  close?(done: () => void): void;
}

/** Turns the reactor from a C callback, after which Node would not run the tasks that it woke. */
export function turnFromC(epoll: Epoll): void {
  epoll.turn();
  setImmediate(() => {});
}
