import { type Bell, type Call, type Epoll, type Ffi, LIBC, type Parameter } from "./ffi.ts";

interface Signature {
  parameters: string[];
  result: string;
  nonblocking?: boolean;
}

declare const Deno: {
  dlopen(path: string, symbols: Record<string, Signature>): { symbols: Record<string, unknown> };
  UnsafePointer: { of(bytes: Uint8Array): unknown; value(pointer: unknown): bigint };
  UnsafePointerView: { getArrayBuffer(pointer: unknown, length: number): ArrayBuffer };
};

const TYPES: Record<Parameter, string> = {
  int: "i32",
  unsigned: "u32",
  size: "usize",
  buffer: "buffer",
};

function find<F>(name: string, signature: Signature): F {
  return Deno.dlopen(LIBC, { [name]: signature }).symbols[name] as F;
}

/** Calls C through `Deno.dlopen`. */
export function denoFfi(): Ffi {
  const location = find<() => unknown>("__errno_location", { parameters: [], result: "pointer" });
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(location(), 4));
  return {
    bind: (name, parameters) =>
      find<Call>(name, { parameters: parameters.map((type) => TYPES[type]), result: "i32" }),
    errno: () => errno[0]!,
    size: (value) => value,
    addressOf: (bytes) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes)),
    bell: poolBell,
  };
}

/** Keeps one `epoll_wait` on Deno's thread pool, for as long as somebody is waiting. */
function poolBell(epoll: Epoll): Bell {
  const wait = find<(...args: unknown[]) => Promise<number>>("epoll_wait", {
    parameters: ["i32", "buffer", "i32", "i32"],
    result: "i32",
    nonblocking: true,
  });
  let isHeld = false;
  let isWaiting = false;

  function start(): void {
    isWaiting = true;
    void wait(epoll.fd, epoll.events, epoll.capacity, -1).then(finish);
  }

  // With these arguments it can fail only by EINTR, which calls for another wait.
  function finish(count: number): void {
    isWaiting = false;
    epoll.dispatch(count);
    if (isHeld && !isWaiting) start();
  }

  return {
    hold(): void {
      isHeld = true;
      if (!isWaiting) start();
    },
    release(): void {
      isHeld = false;
      if (isWaiting) epoll.interrupt();
    },
  };
}
