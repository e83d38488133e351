import { UsageError } from "@pendant/futures";
import { WorkerError, WorkerPool } from "@pendant/task/worker";
import { detach } from "../background.ts";
import { describe } from "../options.ts";
import { type Jobs, jobsFor } from "./jobs.ts";

/** Where an endpoint comes from, and what it must be able to do. */
export interface Origin {
  readonly module: string;
  readonly name: string;
  readonly args: readonly unknown[];
  readonly methods: readonly ("read" | "write")[];
}

/**
 * One endpoint on a worker of its own, since its state cannot move between threads, and a call that
 * blocks must not hold up another stream.
 */
export class EndpointThread {
  private readonly origin: Origin;
  private readonly pool: WorkerPool;
  private opened: Promise<void> | undefined = undefined;
  private closed: Promise<void> | undefined = undefined;
  private hasLoaded = true;

  constructor(origin: Origin) {
    if (!URL.canParse(origin.module)) {
      throw new UsageError(
        `A worker stream needs the full URL of its module, not "${origin.module}". ` +
          'Write new URL("./device.ts", import.meta.url).',
      );
    }
    this.origin = origin;
    this.pool = new WorkerPool(jobsFor(origin.module), {
      size: 1,
      onError: (error) => console.error(this.inUsersTerms(error)),
    });
  }

  async run<Name extends keyof Jobs>(
    name: Name,
    ...args: Parameters<Jobs[Name]>
  ): Promise<ReturnType<Jobs[Name]>> {
    try {
      return await detach(this.pool.run(name, ...args)) as ReturnType<Jobs[Name]>;
    } catch (error) {
      if (error instanceof WorkerError && error.kind === "load") this.hasLoaded = false;
      throw this.inUsersTerms(error);
    }
  }

  /** Starts the worker and makes the endpoint, unless that has been done. */
  open(): Promise<void> {
    return this.opened ??= this.start();
  }

  /** Gives the next bytes, which may be none, or `null` at the end. */
  async read(): Promise<Uint8Array | null> {
    const chunk = await this.run("read");
    if (chunk === undefined) return new Uint8Array();
    if (chunk === null || chunk instanceof Uint8Array) return chunk;
    throw new UsageError(`read() must give bytes, null or undefined, not ${describe(chunk)}.`);
  }

  /** Closes the endpoint once the running call has returned, and then ends the worker. */
  close(): Promise<void> {
    return this.closed ??= this.stop();
  }

  private async start(): Promise<void> {
    const { module, name, args, methods } = this.origin;
    const found = await this.run("open", name, args);
    if (found === undefined) {
      throw new UsageError(
        `${module} must export a function that gives the endpoint, as "${name}". ` +
          "The `name` option picks another export.",
      );
    }
    const missing = methods.find((method) => !found.includes(method));
    if (missing !== undefined) {
      throw new UsageError(`What "${name}" gave has no ${missing}() method.`);
    }
  }

  private async stop(): Promise<void> {
    if (this.opened === undefined) return;
    try {
      // A failure to open is the failure of the call that asked for it.
      await this.opened.catch(() => {});
      if (this.hasLoaded) await this.run("close");
    } finally {
      await detach(this.pool.close());
    }
  }

  /** Has the loss of the worker name the user's module, and not the text that wraps it. */
  private inUsersTerms(error: unknown): unknown {
    if (!(error instanceof WorkerError)) return error;
    const { module } = this.origin;
    const jobs = jobsFor(module);
    // After the pool's own words, the runtime may name it as what imported a missing module.
    const message = error.message.replace(jobs, () => module).replaceAll(jobs, "a worker stream");
    return new WorkerError(error.kind, message, { cause: error.cause });
  }
}
