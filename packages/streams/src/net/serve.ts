import {
  checkDelay,
  checkInteger,
  checkOptions,
  type Future,
  FutureList,
  PENDING,
  sleep,
  timeout,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import {
  type AwaitableTask,
  call,
  type FailedTask,
  scope,
  type Task,
  type TaskHandle,
  type TaskOrPromise,
} from "@pendant/task";
import { closeUnlessStalled, STALL_MS } from "../stall-limit.ts";
import { formatAddress } from "./address.ts";
import type { Connection } from "./connection.ts";
import { Listener } from "./listener.ts";

/** Cancelling thousands of handlers in one turn would hold up the event loop. */
const CANCELS_PER_TURN = 32;

/** Serves one connection. `stopping` aborts when the server has begun to drain. */
export type Handler = (connection: Connection, stopping: AbortSignal) => TaskOrPromise<unknown>;

/** The limits of `serve`. */
export interface ServeOptions {
  /** How many handlers may run at once. More connections wait in the backlog. 10,000 by default. */
  readonly limit?: number;
  /**
   * How many milliseconds handlers get after a cancel, before their own. 5,000 by default. Keep it
   * under the grace period of the task.
   */
  readonly drain?: number;
  /**
   * Takes each handler's failure, with a name that holds the peer's address. By default it is
   * printed. If this throws, `serve` fails.
   */
  readonly onError?: (error: unknown, task: FailedTask) => void;
}

function print(error: unknown, { name }: FailedTask): void {
  console.error(`The handler of the ${name} failed:`, error);
}

/**
 * Runs `handler`, an async function or a generator, as a task for each connection, and closes the
 * connection when it returns. One that fails or is cancelled ends only its own connection, with a
 * reset after what it had written. `serve` returns once the listener has been closed and the
 * handlers have ended.
 *
 * A handler that wants a clean end even when it fails closes the connection itself. After a handler
 * has returned, its client is cut off only if it takes nothing for the connection's `timeout`. With
 * none, that is 60 s over TCP and TLS, and never on a Unix socket, where the cut would not show.
 *
 * Hold the listener with `await using` or `s.use`: like any task, a `serve` that is cancelled
 * before it starts does nothing.
 *
 * Cancel safety: a cancel closes the listener, leaves the handlers `drain` milliseconds to finish,
 * and then cancels and joins the rest.
 * @throws {UsageError} at the call, if an argument is wrong.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, listen, serve } from "@pendant/streams/net";
 * import { scope } from "@pendant/task";
 *
 * await scope(async (s) => {
 *   const listener = s.use(await listen({ port: 0 }));
 *   s.background(serve(listener, (client) => client.write("hello")));
 *   await using server = await connect(listener.address);
 *   assert.deepEqual(await server.readAllText(), { status: "data", data: "hello" });
 * });
 * ```
 */
export function serve(
  listener: Listener,
  handler: Handler,
  options?: ServeOptions,
): AwaitableTask<void> {
  if (!(listener instanceof Listener) || typeof handler !== "function") {
    throw new UsageError("serve takes a listener and a function: serve(listener, handler).");
  }
  checkOptions(options, ["limit", "drain", "onError"], "serve");
  const limit = checkInteger(options?.limit ?? 10_000, "limit", 1, Infinity);
  const drain = checkDelay(options?.drain ?? 5000, "drain", 0);

  const running = new Map<Connection, TaskHandle<void>>();
  const waiters = new FutureList();
  const until = (reason: string, isMet: () => boolean): Future<unknown> =>
    waitUntil({ waiters, reason, check: () => isMet() || PENDING });
  const allEnded = (): Future<unknown> => until("its handlers to end", () => running.size === 0);

  function* handle(connection: Connection, stopping: AbortSignal): Task<void> {
    try {
      yield* scope(function* (s) {
        let hasReturned = false;
        s.use(connection);
        s.defer(() => void (hasReturned || connection.markCutShort()));
        yield* call(() => handler(connection, stopping));
        hasReturned = true;
        yield* closeUnlessStalled(connection, stallLimitOf(connection));
      });
    } finally {
      // One that has closed is left to linger.
      if (connection.state !== "closed") connection.abort();
      running.delete(connection);
      waiters.resolveAll();
    }
  }

  let hasStopped = false;
  function* limitDrain(): Task<void> {
    yield* until("the server to stop", () => hasStopped);
    yield* timeout(allEnded(), drain);
    let count = 0;
    for (const task of running.values()) {
      task.cancel();
      if (++count % CANCELS_PER_TURN === 0) yield* sleep(1);
    }
  }

  return scope(function* (s) {
    // A handler that is cancelled before its first step has not taken its connection over.
    s.defer(() => running.forEach((_, connection) => connection.abort()));
    s.spawn(limitDrain(), { drain: true });
    try {
      for (;;) {
        if (running.size >= limit) yield* until("a handler to end", () => running.size < limit);
        const connection = yield* acceptUnlessClosed(listener);
        if (connection === undefined) break;
        const name = `connection from ${formatAddress(connection.remoteAddress)}`;
        running.set(connection, s.spawn(handle(connection, s.signal), { name, drain: true }));
      }
      yield* allEnded();
    } finally {
      void listener.close();
      hasStopped = true;
      waiters.resolveAll();
    }
  }, { onError: options?.onError ?? print });
}

/** A Unix socket has no reset, so a client that was cut off would take its reply for whole. */
function stallLimitOf({ output: { timeout }, localAddress }: Connection): number {
  return timeout !== Infinity || localAddress.path !== undefined ? timeout : STALL_MS;
}

function* acceptUnlessClosed(listener: Listener): Task<Connection | undefined> {
  try {
    return yield* listener.accept();
  } catch (error) {
    if (listener.isOpen) throw error;
  }
}
