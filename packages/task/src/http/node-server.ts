import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { answerByFetch, type FetchHandler } from "./fetch-handler.ts";
import { CLIENT_GONE, type RequestTask } from "./request-task.ts";
import type { Server, ServerSettings } from "./server.ts";

type Answer = (
  task: RequestTask,
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<void>;

/** Listens with `node:http`. */
export function startNodeServer(answer: Answer, settings: ServerSettings): Server {
  const server = createServer((request, response) => {
    const task = settings.newTask();
    response.on("close", () => {
      if (!response.writableEnded) task.cancel(CLIENT_GONE);
      // `close` ends only the connections that were idle when it was called.
      if (!server.listening) server.closeIdleConnections();
    });
    answer(task, request, response).catch((error) => {
      response.destroy();
      console.error("A response could not be sent:", error);
    });
  });
  const port = new Promise<number>((resolve) => {
    server.listen(
      settings.port,
      settings.host,
      () => resolve((server.address() as AddressInfo).port),
    );
  });
  return {
    port,
    failed: new Promise((_, reject) => server.on("error", reject)),
    drain: () => new Promise((resolve) => server.close(resolve)),
    destroy: () => server.closeAllConnections(),
  };
}

/** Lets `node:http` run a `fetch` handler. */
export function fromFetch(handler: FetchHandler): Answer {
  return async (task, incoming, outgoing) => {
    const request = toRequest(incoming, outgoing);
    if (request === undefined) return void outgoing.writeHead(400, { connection: "close" }).end();
    const { status, headers, body } = await answerByFetch(handler, task, request);
    outgoing.statusCode = status;
    for (const [name, value] of headers) outgoing.appendHeader(name, value);
    if (body === null || request.method === "HEAD") return outgoing.end(), await body?.cancel();
    if (task.isFinished) return void outgoing.end(await new Response(body).bytes());
    outgoing.flushHeaders();
    await pipeline(Readable.fromWeb(body as never), outgoing).catch((error) => {
      if (!task.isStopping && error.code !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
    });
  };
}

/** Gives nothing for what a `Request` cannot hold, such as a bad `Host` or the method TRACE. */
function toRequest(incoming: IncomingMessage, outgoing: ServerResponse): Request | undefined {
  const { method, url = "/", headers: { host = "localhost" }, headersDistinct } = incoming;
  const gone = new AbortController();
  outgoing.on("close", () => outgoing.writableEnded || gone.abort());
  try {
    return new Request(url.startsWith("/") ? new URL(`http://${host}`).origin + url : url, {
      method,
      headers: Object.entries(headersDistinct).flatMap(([name, all]) => all!.map((v) => [name, v])),
      // An iterator reads only on demand, so the server can still discard a body that is not wanted.
      body: method === "GET" || method === "HEAD" ? null : ReadableStream.from(incoming),
      signal: gone.signal,
      duplex: "half",
    } as RequestInit);
  } catch {
    return undefined;
  }
}
