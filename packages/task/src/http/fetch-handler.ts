import { UsageError } from "@pendant/futures";
import { soon } from "@pendant/futures/driver";
import { call } from "../combinators/wrappers.ts";
import { isTask, type TaskOrPromise } from "../task.ts";
import { CLIENT_GONE, type RequestTask } from "./request-task.ts";

/** Bun keeps the type of a string body out of the headers, and forgets it once the body is read. */
const HIDES_TYPE = "Bun" in globalThis;

/** A handler in the style of `Deno.serve` and `Bun.serve`, such as Hono's `fetch`. */
export type FetchHandler = (request: Request) => Response | TaskOrPromise<Response>;

/** Runs `handler` in `task`, which lasts until the body of the response has been read. */
export function answerByFetch(
  handler: FetchHandler,
  task: RequestTask,
  request: Request,
): Promise<Response> {
  return new Promise((respond) => {
    void task.run(async () => {
      const result = handler(request);
      const response = await (isTask(result) ? call(result) : result);
      if (!(response instanceof Response)) {
        throw new UsageError(
          "A `fetch` handler must give a Response. Pass one of node:http's style as `listener`.",
        );
      }
      if (task.statusFor(response.status) !== response.status) return response.body?.cancel();
      task.hasBegun = () => true;
      const relayed = await relay(response, task);
      if (relayed === undefined) return;
      respond(relayed);
      await task.finished;
    }).then(() => respond(new Response(null, { status: task.statusFor(500) })));
  });
}

/**
 * Gives a response like this one, and tells `task` when its body has ended. Gives nothing if the task
 * is too late to stream.
 */
async function relay(response: Response, task: RequestTask): Promise<Response | undefined> {
  const reader = (HIDES_TYPE ? response.clone() : response).body?.getReader();
  if (reader === undefined) return task.finish(), response;
  const first = reader.read(), ahead = [first, first.then(() => reader.read())];
  const second = await Promise.race([ahead[1], new Promise<void>((turned) => soon(turned))]);
  // A body that is whole already goes out with its length, and not in chunks.
  if (second?.done) {
    task.finish();
    return HIDES_TYPE ? response : new Response((await first).value, response);
  }

  // The producer hears of a cancel only when both copies have had one.
  if (HIDES_TYPE) response.body!.cancel().catch(() => {});
  const leave = (reason: unknown): Promise<void> => reader.cancel(reason).catch(() => {});
  if (task.isStopping) return void leave(undefined);
  const body = new ReadableStream<Uint8Array>({
    start(controller): void {
      task.onStop = () => {
        // A producer may answer the cancel by closing, which would pass for a whole body.
        controller.error(new Error("The request was cancelled before its body had ended."));
        void leave(undefined);
      };
    },
    async pull(controller): Promise<void> {
      const { done, value } = await (ahead.shift() ?? reader.read()).catch((error) => {
        task.finish();
        throw error;
      });
      if (!done) return controller.enqueue(value);
      controller.close();
      task.finish();
    },
    cancel(reason): Promise<void> {
      task.cancel(CLIENT_GONE);
      return leave(reason);
    },
  }, { highWaterMark: 0 });
  return new Response(body, response);
}
