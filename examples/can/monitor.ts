// Prints the messages of an NMEA 2000 network, and opens its interface again whenever that goes.
import type { Future } from "@pendant/futures";
import type { CanBus } from "@pendant/hal";
import { type AwaitableTask, retry, scope } from "@pendant/task";
import { Assembler, type Message } from "./nmea2000.ts";

function format({ priority, pgn, source, destination, data }: Message): string {
  const bytes = Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return JSON.stringify({ pgn, priority, source, destination, data: bytes });
}

/** Runs until it is cancelled. Messages go to `output.log`, and trouble to `output.error`. */
export function monitor(
  open: () => Future<CanBus>,
  output: Pick<Console, "log" | "error">,
): AwaitableTask<void> {
  const listen = (): AwaitableTask<void> =>
    scope(async (s) => {
      const can = s.use(await open());
      s.background(async () => {
        for await (const { kind } of can.errors()) output.error(`The controller reports: ${kind}`);
      });
      const assembler = new Assembler();
      for await (const frame of can) {
        if (frame.lost > 0) output.error(`${frame.lost} frames were lost.`);
        const message = assembler.add(frame);
        if (message !== undefined) output.log(format(message));
      }
    });
  // Both loops fail at an unplug, for the same reason.
  const onRetry = (error: unknown): void =>
    output.error((error instanceof AggregateError ? error.errors[0] : error).message);
  return retry(listen, { retries: Infinity, maxDelay: 2000, onRetry });
}
