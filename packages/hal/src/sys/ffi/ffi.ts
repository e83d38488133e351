/** glibc's name. musl's loader also answers to it, with itself. */
export const LIBC = "libc.so.6";

/** A C parameter: `int`, `unsigned`, `size_t` or `unsigned long`, or a pointer to a typed array. */
export type Parameter = "int" | "unsigned" | "size" | "buffer";

/** A C function of up to four parameters that gives an `int`. */
export type Call = (a?: unknown, b?: unknown, c?: unknown, d?: unknown) => number;

/** One runtime's way of calling C. */
export interface Ffi {
  /** Finds a function of libc. Its result is taken as an `int`. */
  bind(name: string, parameters: readonly Parameter[]): Call;
  /** This thread's `errno`. Allocate nothing between the call and this: the collector may set it. */
  errno(): number;
  /** Turns a number into what a "size" parameter takes. */
  size(value: number): unknown;
  /** The address of the first byte. */
  addressOf(bytes: Uint8Array): bigint;
  /** Makes the bell that suits this runtime and thread. */
  readonly bell: BellMaker;
}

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
  /** Ends an `epoll_wait` that is in progress on another thread. */
  interrupt(): void;
}

/** Brings the events of an epoll descriptor into the runtime's event loop. */
export interface Bell {
  /** Somebody is waiting: deliver events, and keep the process alive. */
  hold(): void;
  /** Nobody is waiting: let the process exit. */
  release(): void;
}

export type BellMaker = (epoll: Epoll) => Bell;
