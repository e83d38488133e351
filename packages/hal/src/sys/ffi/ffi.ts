import { noteHostTurn } from "@pendant/futures/internal";

/** glibc's name. musl's loader accepts it too. */
export const LIBC = "libc.so.6";
/** Before 2.34, glibc kept some functions in these. Later ones and musl still accept the names. */
export const LIBPTHREAD = "libpthread.so.0";
const LIBDL = "libdl.so.2";
const RTLD_DEFAULT = 0;

/** A C parameter. "buffer" is a pointer to a typed array. */
export type Parameter = "i32" | "u32" | "u64" | "buffer";

/** A C function. */
export type Call = (...args: unknown[]) => number;

/** One runtime's way of calling C. */
export interface Ffi {
  /** Finds a function, in libc by default. A "u64" result may really be a bigint. */
  bind(
    name: string,
    parameters: readonly Parameter[],
    result?: "i32" | "u64",
    library?: string,
  ): Call;
  /** This thread's `errno`. Allocate nothing between the call and this: the collector may set it. */
  errno(): number;
  /** Turns a number into what a "u64" parameter takes. */
  size(value: number | bigint): unknown;
  /** The address of the first byte. */
  addressOf(bytes: Uint8Array): bigint;
  /** JavaScript that defines `bind`, for "i32" results, `errno` and `addressOf` in a text worker. */
  workerPrelude(): string;
  /** Makes the poller that suits this runtime and thread. */
  poller(epoll: Epoll): Poller;
  /** Whether that gives the epoll descriptor to another thread. */
  readonly pollsOnThread?: boolean;
}

/** The address of a function of libc. */
export function addressOfFunction({ bind, size }: Ffi, name: string): bigint {
  const dlsym = bind("dlsym", ["u64", "buffer"], "u64", LIBDL);
  return BigInt(dlsym(size(RTLD_DEFAULT), new TextEncoder().encode(`${name}\0`)));
}

/** What an event carries in place of a descriptor when it comes from `interrupt`. */
export const INTERRUPT = -1;

/** The reactor's epoll descriptor, as a poller sees it. */
export interface Epoll {
  readonly fd: number;
  /** Room for the events of one `epoll_wait`. */
  readonly events: Int32Array;
  /** How many events fit in `events`. */
  readonly capacity: number;
  /** Wakes those who wait for the first `count` events in `events`. */
  dispatch(count: number): void;
  /** Fetches and dispatches the events that are ready, without waiting. */
  poll(): void;
  /** Ends an `epoll_wait` that is in progress on another thread, with an event for `INTERRUPT`. */
  interrupt(): void;
  /** Starts or stops having the terminals raise SIGURG, which is ignored by default, on input. */
  signalInput(isOn: boolean): void;
}

/** Brings the events of an epoll descriptor into the runtime's event loop. */
export interface Poller {
  /** Somebody is waiting: keep the process alive. */
  ref(): void;
  /** Nobody is waiting: go on delivering events, but let the process exit. */
  unref(): void;
  /** Stops for good, and calls back once it has let go. Without it, a poller lasts until the exit. */
  close?(done: () => void): void;
}

/** Polls from a C callback. Node runs no microtasks after one, so this schedules an immediate. */
export function pollFromC(epoll: Epoll): void {
  noteHostTurn();
  epoll.poll();
  setImmediate(() => {});
}
