import { UsageError } from "@pendant/futures";
import { type ArgumentsOf, type ResultOf, WorkerPool } from "@pendant/task/worker";
import type * as Jobs from "./jobs.ts";

type Name = keyof typeof Jobs;

const JOBS = new URL(`./jobs.${import.meta.url.endsWith(".ts") ? "ts" : "js"}`, import.meta.url);

/**
 * One endpoint on a worker of its own, since its state cannot move between threads, and a call that
 * blocks must not hold up another stream.
 */
export class Service {
  private readonly pool = new WorkerPool<typeof Jobs>(JOBS, { size: 1 });
  private readonly request: Parameters<typeof Jobs.open>;
  private opened: Promise<void> | undefined = undefined;
  private closed: Promise<void> | undefined = undefined;

  constructor(...request: Parameters<typeof Jobs.open>) {
    if (!URL.canParse(request[0])) {
      throw new UsageError(
        `A worker stream needs the full URL of its module, not "${request[0]}". ` +
          'Write new URL("./device.ts", import.meta.url).',
      );
    }
    this.request = request;
  }

  /** Calls the endpoint, which is made by the first call. */
  async call<N extends Name>(
    name: N,
    ...args: ArgumentsOf<typeof Jobs[N]>
  ): Promise<ResultOf<typeof Jobs[N]>> {
    await this.open();
    return await this.pool.run(name, ...args);
  }

  open(): Promise<void> {
    return this.opened ??= this.pool.run("open", ...this.request).then();
  }

  /** Closes the endpoint once the running call has returned, and then ends the worker. */
  close(): Promise<void> {
    return this.closed ??= this.stop();
  }

  private async stop(): Promise<void> {
    if (this.opened === undefined) return;
    try {
      // A failure to open is the failure of the call that asked for it.
      await this.opened.catch(() => {});
      await this.pool.run("close");
    } finally {
      await this.pool.close();
    }
  }
}
