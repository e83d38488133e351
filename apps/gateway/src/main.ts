import process from "node:process";
import { CancelledError, main, scope, type Task } from "@pendant/task";
import { demo } from "./demo.ts";
import { Feed, isLoss } from "./feed.ts";
import { type Flags, HELP, parseFlags } from "./flags.ts";
import { gateway } from "./gateway.ts";
import { openPort } from "./sources.ts";
import { quit } from "./status.ts";
import { Targets } from "./targets.ts";

/** How long a stop waits for standard output to be read. */
const STOP_MS = 30_000;

function readFlags(): Flags | Promise<never> {
  try {
    return parseFlags(process.argv.slice(2));
  } catch (error) {
    return quit(`${(error as Error).message.split(/\.(?:\s|$)/)[0]}. See --help.`, 2);
  }
}

/** One line for a failure that the user can mend. Anything else is a bug, and keeps its stack. */
function explain(error: unknown): string {
  if (error instanceof AggregateError) return explain(error.errors[0]);
  if (isLoss(error)) return error.message;
  if (error instanceof Error && "code" in error) {
    return `Cannot write to standard output (${error.code}), so stopping.`;
  }
  throw error;
}

/** Gives up on a stop before `main` would: its report would block on a terminal that is stuck. */
function withStopLimit(work: Task<unknown>): Task<unknown> {
  return scope(function* (s) {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const giveUp = (): void =>
      void quit("Standard output is not being read, so lines were lost.", 1);
    const arm = (): void => void (timer = setTimeout(giveUp, STOP_MS));
    s.signal.addEventListener("abort", arm);
    s.defer(() => {
      s.signal.removeEventListener("abort", arm);
      clearTimeout(timer);
    });
    return yield* s.spawn(work);
  });
}

const { ports, baudRate, silence, reconnect, serve, send, unchecked, help } = await readFlags();
const outputs = { serve, targets: new Targets(send) };
const feeds = ports.map((port) =>
  new Feed(port.name, () => openPort(port, baudRate, outputs.targets), {
    silence,
    reconnect: port.kind === "device" ? Infinity : reconnect,
    unchecked,
    mayBeLate: port.kind === "tcp" || port.kind === "rfc2217",
  })
);

try {
  if (help) console.log(HELP);
  else {
    const work = feeds.length > 0
      ? gateway(feeds, outputs)
      : demo(process.platform === "linux", outputs);
    await main(withStopLimit(work), { grace: 2 * STOP_MS });
  }
} catch (error) {
  // A signal: `main` ends the process once this has passed through.
  if (error instanceof CancelledError) throw error;
  await quit(explain(error), 1);
}
