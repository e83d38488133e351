import { answerByFetch, type FetchHandler } from "./fetch-handler.ts";
import { fromFetch, startNodeServer } from "./node-server.ts";
import { CLIENT_GONE } from "./request-task.ts";
import type { Server, ServerSettings } from "./server.ts";

/** The parts of the two runtimes that are used here. */
interface Hosts {
  Deno?: {
    serve(options: object, handler: (request: Request) => Promise<Response>): {
      readonly addr: { readonly port: number };
      shutdown(): Promise<void>;
      unref(): void;
    };
  };
  Bun?: {
    serve(options: object): {
      readonly port: number;
      timeout(request: Request, seconds: number): void;
      stop(closeActiveConnections?: boolean): Promise<void>;
    };
  };
}

/** Listens with the runtime's own server. */
export function startFetchServer(handler: FetchHandler, settings: ServerSettings): Server {
  const { Deno, Bun } = globalThis as Hosts, { host: hostname, port } = settings;
  const answer = (request: Request): Promise<Response> => {
    const task = settings.newTask();
    // Deno also aborts the signal of a request that has been answered.
    request.signal.addEventListener("abort", () => task.isFinished || task.cancel(CLIENT_GONE));
    return answerByFetch(handler, task, request);
  };
  if (Deno !== undefined) {
    const server = Deno.serve({ hostname, port, onListen: () => {} }, answer);
    return {
      port: Promise.resolve(server.addr.port),
      drain: () => server.shutdown(),
      // Deno cannot cut connections once `shutdown` has begun: aborting its `signal` then throws.
      destroy: () => server.unref(),
    };
  }
  if (Bun === undefined) return startNodeServer(fromFetch(handler), settings);
  // Bun would cut a request that is silent for ten seconds, whatever its deadline.
  const fetch = (
    request: Request,
  ): Promise<Response> => (server.timeout(request, 0), answer(request));
  const server = Bun.serve({ hostname, port, fetch, development: false });
  return {
    port: Promise.resolve(server.port),
    drain: () => server.stop(),
    destroy: () => void server.stop(true),
  };
}
