import { checkDelay, checkInteger, checkOptions, timeout, UsageError } from "@pendant/futures";
import { detach } from "../detach.ts";
import { runningNode } from "../runtime/node.ts";
import { fromPromise } from "../runtime/promise-future.ts";
import { scope } from "../scope.ts";
import type { AwaitableTask } from "../task.ts";
import type { FetchHandler } from "./fetch-handler.ts";
import { startFetchServer } from "./fetch-server.ts";
import { answerByListener, type HttpListener } from "./listener.ts";
import { startNodeServer } from "./node-server.ts";
import { RequestTask } from "./request-task.ts";
import type { Server, ServerSettings } from "./server.ts";

/**
 * What answers the requests. A Hono app is one as it stands. A `fetch` handler is served by
 * `Deno.serve`, by `Bun.serve`, or on Node by `node:http`. A `listener` is always served by
 * `node:http`. Either may be an async function or a generator.
 */
export type HttpHandler = { readonly fetch: FetchHandler } | { readonly listener: HttpListener };

/** Settings of `serveHttp`. */
export interface HttpOptions {
  /** The port to listen on. 0 picks a free one. */
  readonly port: number;
  /** The address to listen on. By default `127.0.0.1`, which other machines cannot reach. */
  readonly host?: string;
  /** How many milliseconds a request has in which to begin its response. No limit by default. */
  readonly timeout?: number;
  /** How many milliseconds the requests in flight get after a cancel. 10,000 by default. */
  readonly drainTimeout?: number;
  /** Called with the port once the server is listening. */
  readonly onListen?: (port: number) => void;
}

/**
 * Serves HTTP until it is cancelled. Each request is a task until its body has been sent, and is
 * cancelled if its client goes. A request that passes its `timeout` is cancelled, and answered with
 * 504 once its handler has stopped. `timeLeft()` gives what is left of that time. If a handler
 * fails, its error is printed and the request is answered with 500.
 *
 * A framework gives no promise to wait for, and nor does the producer of a streamed body. After a
 * cancel they have the `cleanupWindow` in which to end the response, and whatever still runs after
 * that is outside any task. Where a framework wants a real `Promise`, return a combinator from an
 * `async` function.
 *
 * Cancel safety: new connections are refused, idle ones are closed, and the others close after
 * their response. Requests that are still in flight after `drainTimeout` are cancelled and waited
 * for, and their connections are cut. `Deno.serve` cannot cut a connection by then, so there they
 * are answered with 500.
 * @throws {UsageError} if `handler` has neither a `fetch` nor a `listener`, or an option is bad.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { never, scope } from "@pendant/task";
 * import { serveHttp } from "@pendant/task/http";
 *
 * await scope(async (s) => {
 *   const { promise: port, resolve: onListen } = Promise.withResolvers<number>();
 *   s.background(serveHttp({ fetch: () => never() }, { port: 0, timeout: 10, onListen }));
 *   const response = await fetch(`http://127.0.0.1:${await port}/`);
 *   assert.deepEqual([response.status, await response.text()], [504, ""]);
 * });
 * ```
 */
export function serveHttp(handler: HttpHandler, options: HttpOptions): AwaitableTask<never> {
  checkOptions(options, ["port", "host", "timeout", "drainTimeout", "onListen"], "serveHttp");
  const start = starterFor(handler);
  const port = checkInteger(options?.port, "serveHttp's `port`", 0, 65_535);
  const limit = checkDelay(options.timeout ?? Infinity, "serveHttp's `timeout`", 0);
  const drainTimeout = checkDelay(options.drainTimeout ?? 10_000, "serveHttp's `drainTimeout`", 0);
  const { host = "127.0.0.1", onListen } = options;

  return scope(function* (s) {
    const live = new Set<RequestTask>();
    const allEnded = (): Promise<unknown> => Promise.all([...live].map((task) => task.ended));
    const { grace, cleanupWindow } = runningNode()!.env, inherited = { grace, cleanupWindow };
    const newTask = (): RequestTask => new RequestTask(limit, live, inherited);
    const server = detach(() => start({ host, port, newTask }));
    s.defer(function* () {
      const drained = yield* timeout(fromPromise(server.drain().then(allEnded)), drainTimeout);
      if (drained.ok) return;
      for (const task of live) task.cancel("its server is stopping");
      server.destroy();
      yield* fromPromise(allEnded());
    });
    const { failed = new Promise<never>(() => {}) } = server;
    const actualPort = yield* fromPromise(Promise.race([server.port, failed]));
    onListen?.(actualPort);
    return yield* fromPromise(failed);
  });
}

function starterFor(handler: HttpHandler): (settings: ServerSettings) => Server {
  const { fetch, listener } = Object(handler);
  if (typeof fetch === "function") {
    return (settings) => startFetchServer(fetch.bind(handler), settings);
  }
  if (typeof listener === "function") {
    return (settings) =>
      startNodeServer((...args) => answerByListener(listener, ...args), settings);
  }
  throw new UsageError(
    "serveHttp takes { fetch }, whose function gives a Response, or { listener }, whose function " +
      "is given node:http's request and response.",
  );
}
