import process from "node:process";
import { type Call, type Epoll, type Ffi, LIBC, type Poller } from "./ffi.ts";

interface Signature {
  parameters: readonly string[];
  result: string;
  nonblocking?: boolean;
}

declare const Deno: {
  readonly internal: symbol;
  dlopen(path: string, symbols: Record<string, Signature>): { symbols: Record<string, unknown> };
  UnsafePointer: { of(bytes: Uint8Array): unknown; value(pointer: unknown): bigint };
  UnsafePointerView: { getArrayBuffer(pointer: unknown, length: number): ArrayBuffer };
};

/** Nothing can interrupt the wait of a worker that has been terminated, so it must end by itself. */
const WORKER_WAIT_MS = 1000;

const WORKER_PRELUDE = `
  const bind = (name, parameters, result = "i32") =>
    Deno.dlopen("${LIBC}", { [name]: { parameters, result } }).symbols[name];
  const errnoAt = bind("__errno_location", [], "pointer")();
  const errnos = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(errnoAt, 4));
  const errno = () => errnos[0];
  const addressOf = (bytes) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes));
`;

let waitOnPool: ((...args: unknown[]) => Promise<number>) | undefined;

function find<F>(name: string, signature: Signature, library = LIBC): F {
  return Deno.dlopen(library, { [name]: signature }).symbols[name] as F;
}

/** Calls C through `Deno.dlopen`. */
export function denoFfi(): Ffi {
  const location = find<() => unknown>("__errno_location", { parameters: [], result: "pointer" });
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(location(), 4));
  return {
    bind: (name, parameters, result = "i32", library) =>
      find<Call>(name, { parameters, result }, library),
    errno: () => errno[0]!,
    size: (value) => value,
    addressOf: (bytes) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes)),
    workerPrelude: () => WORKER_PRELUDE,
    poller: poolPoller,
    pollsOnThread: true,
  };
}

/** How Deno's own Node layer lets a pending call not hold the process. It is not a public API. */
interface Core {
  refOpPromise?(promise: Promise<unknown>): void;
  unrefOpPromise?(promise: Promise<unknown>): void;
}

/**
 * Keeps one `epoll_wait` on Deno's thread pool. A Deno that has withdrawn `unrefOpPromise` keeps it
 * only while somebody waits, which costs reading ahead and nothing else.
 */
function poolPoller(epoll: Epoll): Poller {
  const { refOpPromise, unrefOpPromise }: Core = Reflect.get(Deno, Deno.internal)?.core ?? {};
  const wait = waitOnPool ??= find<NonNullable<typeof waitOnPool>>("epoll_wait", {
    parameters: ["i32", "buffer", "i32", "i32"],
    result: "i32",
    nonblocking: true,
  });
  const { isMainThread } = process.getBuiltinModule("node:worker_threads");
  const limit = isMainThread ? -1 : WORKER_WAIT_MS;
  const settled = Promise.resolve();
  let isRefed = false;
  let waiting: Promise<number> | undefined;
  let onClosed: (() => void) | undefined;

  function listen(): void {
    if (waiting !== undefined || onClosed !== undefined || !(isRefed || unrefOpPromise)) return;
    waiting = wait(epoll.fd, epoll.events, epoll.capacity, limit);
    if (!isRefed) unrefOpPromise!(waiting);
    void waiting.then(finish);
  }

  // With these arguments it can fail only by EINTR, which calls for another wait.
  function finish(count: number): void {
    waiting = undefined;
    if (onClosed !== undefined) return onClosed();
    epoll.dispatch(count);
    // Handing a wait to the pool takes microseconds, so let the woken tasks go first.
    void settled.then(listenAgain);
  }

  // What came since the wait ended, perhaps during a long stall, must not arrive after a deadline.
  function listenAgain(): void {
    if (waiting === undefined && onClosed === undefined) epoll.poll();
    listen();
  }

  listen();
  return {
    ref(): void {
      isRefed = true;
      if (waiting === undefined) listen();
      else refOpPromise?.(waiting);
    },
    unref(): void {
      isRefed = false;
      if (waiting === undefined) return;
      if (unrefOpPromise === undefined) epoll.interrupt();
      else unrefOpPromise(waiting);
    },
    close(done): void {
      onClosed = done;
      if (waiting === undefined) return done();
      refOpPromise?.(waiting);
      epoll.interrupt();
    },
  };
}
