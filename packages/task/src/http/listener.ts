import type { IncomingMessage, ServerResponse } from "node:http";
import { call } from "../combinators/wrappers.ts";
import { isTask } from "../task.ts";
import type { RequestTask } from "./request-task.ts";

/** A handler in the style of `node:http`, such as an Express app or Fastify's `routing`. */
export type HttpListener = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Runs `listener` in `task`, which lasts until the response has been ended. */
export async function answerByListener(
  listener: HttpListener,
  task: RequestTask,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // A framework gives no promise for its handler, so only the response shows how that has ended.
  const { writeHead, end } = response;
  response.writeHead = (status: number, ...rest: unknown[]): ServerResponse => {
    const actual = task.statusFor(status);
    if (actual !== status) response.statusMessage = "Gateway Timeout";
    return Reflect.apply(writeHead, response, [actual, ...rest]);
  };
  response.end = (...args: unknown[]): ServerResponse => {
    task.finish();
    return Reflect.apply(end, response, args);
  };
  task.hasBegun = () => response.headersSent;

  await task.run(async () => {
    const result = listener(request, response);
    await (isTask(result) ? call(result) : result);
    await task.finished;
  });
  if (response.writableEnded) return;
  if (response.headersSent) return void response.destroy();
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  response.writeHead(500, { "content-length": 0 }).end();
}
