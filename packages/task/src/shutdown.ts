import { sleep } from "@pendant/futures";
import { exitFlushes, MAX_HOST_DELAY_MS } from "@pendant/futures/driver";
import { CancelledError, WithdrawnError } from "./errors.ts";
import { isHangupIgnored } from "./hangup.ts";
import { causes } from "./runtime/failures.ts";
import { roots, runningNode, type TaskNode } from "./runtime/node.ts";
import { childrenOf, Role } from "./runtime/tree.ts";

/** Set once a signal or a stray error has begun to end the process. */
export const processState: { isExiting: boolean } = { isExiting: false };

const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;
type Signal = keyof typeof EXIT_CODES;

/** One Ctrl-C arrives twice under `npm run`: from the terminal, and passed on by npm. */
const ECHO_MS = 100;
/** How long output that the host has buffered may hold up the exit. */
const FLUSH_MS = 1000;
/** How long the process waits to be ended by a signal that it has sent itself. */
const SIGNAL_MS = 1000;

/**
 * Ends the process on a signal or a stray error: cancels every `main`, lets the code around each
 * unwind, flushes the writers, and exits. It listens only while a `main` is running or exiting.
 */
class Shutdown {
  private readonly roots = new Set<TaskNode>();
  /** The errors that `main` has thrown so that the code around it unwinds. */
  private readonly thrown = new Set<unknown>();
  private readonly printed = new Set<unknown>();
  /** Set once the process is to end. */
  private exitCode: number | undefined = undefined;
  /** The signal or the error that ends it. */
  private cause: unknown = undefined;
  private firstSignal: { signal: Signal; time: number } | undefined = undefined;
  private ignoresHangup: boolean | undefined = undefined;
  private grace = 0;
  /** Whether one of `thrown` has come back unhandled. */
  private hasUnwound = false;
  private isFlushing = false;
  private readonly listeners = Object.entries({
    SIGINT: () => this.onSignal("SIGINT"),
    SIGTERM: () => this.onSignal("SIGTERM"),
    // A program that listens for these itself has its own use for them.
    SIGHUP: () => !this.ignoresHangup && isOnlyListener("SIGHUP") && this.onSignal("SIGHUP"),
    uncaughtException: (error: unknown) => {
      if (isOnlyListener("uncaughtException") || this.isOwn(error)) this.onStrayError(error);
    },
    unhandledRejection: (error: unknown) => {
      if (this.isOwn(error)) this.onStrayError(error);
      // A cancel also reaches helpers that nobody awaits, which is no reason to end the process.
      else if (error instanceof WithdrawnError) console.error(error);
      else if (isOnlyListener("unhandledRejection") && !(error instanceof CancelledError)) {
        (process as NodeJS.EventEmitter).emit("uncaughtException", error, "unhandledRejection");
      }
    },
  });

  add(root: TaskNode): void {
    if (this.exitCode === undefined && this.roots.size === 0) this.listen("on");
    this.roots.add(root);
  }

  /** Forgets a root that has closed, and says whether the process is ending. */
  remove(root: TaskNode): boolean {
    this.roots.delete(root);
    if (this.exitCode === undefined && this.roots.size === 0) this.listen("off");
    return this.exitCode !== undefined;
  }

  /** If the process is ending, cancels the trees that are still alive, and waits for them. */
  async stopOtherTrees(): Promise<void> {
    if (this.exitCode === undefined) return;
    // A tree that has called `main` waits for it.
    let caller = runningNode();
    while (caller?.parent !== undefined) caller = caller.parent;
    const trees = childrenOf(roots).filter((tree) => tree.role === Role.Root && tree !== caller);
    for (const tree of trees) tree.cancel(this.cause);
    while (trees.some((tree) => !tree.isFinished)) await sleep(1);
  }

  /** Prints what has not been printed of `error`, and makes the exit code 1. */
  report(error: unknown): void {
    for (const cause of causes(error)) {
      if (this.printed.has(cause) || this.isOwn(cause)) continue;
      this.printed.add(cause);
      this.exitCode = 1;
      console.error(cause);
    }
  }

  /**
   * Exits once `error`, which it gives back to be thrown, has passed through every `finally` above
   * it. If something catches it, the exit comes when nothing is left to do, or after `grace`.
   */
  exitAfter(error: Error, grace: number): Error {
    this.thrown.add(error);
    // `Promise.all` passes on only the first of several such errors.
    if (this.hasUnwound && this.roots.size === 0) setTimeout(() => void this.flushAndExit());
    process.once("beforeExit", () => void this.flushAndExit());
    this.grace = Math.min(grace, MAX_HOST_DELAY_MS);
    // The global timers of Deno 2.5 have no `unref`.
    const timers = process.getBuiltinModule("node:timers");
    timers.setTimeout(() => void this.flushAndExit(), this.grace).unref();
    return error;
  }

  /** Has every writer deliver what it has accepted, for `grace` milliseconds at most. */
  async flush(grace: number): Promise<void> {
    const flush = async (each: () => unknown): Promise<unknown> => await each();
    const flushes = Promise.all([...exitFlushes].map((each) => flush(each).catch(console.error)));
    const { promise: late, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, Math.min(grace, MAX_HOST_DELAY_MS));
    await Promise.race([flushes, late]);
    clearTimeout(timer);
  }

  private listen(method: "on" | "off"): void {
    this.ignoresHangup ??= isHangupIgnored();
    for (const [event, listener] of this.listeners) process[method](event, listener);
  }

  private isOwn(error: unknown): boolean {
    return causes(error).some((each) =>
      this.thrown.has(each) || this.thrown.has((each as Error)?.cause)
    );
  }

  private onSignal(signal: Signal): void {
    const first = this.firstSignal ??= { signal, time: performance.now() };
    // A closing terminal and its shell each send a hangup, which asks for no hurry.
    const isEcho = signal === "SIGHUP" ||
      (signal === first.signal && performance.now() - first.time <= ECHO_MS);
    if (isEcho) return this.begin(EXIT_CODES[signal], signal);
    this.exitCode = EXIT_CODES[signal];
    this.exit();
  }

  private onStrayError(error: unknown): void {
    this.begin(1, error);
    this.report(error);
    this.hasUnwound ||= this.isOwn(error);
    // With no `main` left, it is the end of the code around one, whatever that made of the cancel.
    if (this.roots.size === 0) void this.flushAndExit();
  }

  private begin(exitCode: number, cause: unknown): void {
    if (this.exitCode !== undefined) return;
    this.exitCode = exitCode;
    this.cause = cause;
    processState.isExiting = true;
    process.on("exit", () => process.exitCode ??= this.exitCode);
    // After a hangup, writing to the terminal fails, and must not cut the cleanup short.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
    for (const root of this.roots) root.cancel(cause);
  }

  private async flushAndExit(): Promise<void> {
    if (this.isFlushing) return;
    this.isFlushing = true;
    await this.flush(this.grace);
    setTimeout(() => this.exit(), FLUSH_MS);
    for (const stream of [process.stdout, process.stderr]) {
      if (stream.writableLength > 0) await new Promise((flushed) => stream.write("", flushed));
    }
    this.exit();
  }

  /** Ends by the signal, after the other exit listeners, unless the program or one of those objects. */
  private exit(): void {
    const signal = (Object.keys(EXIT_CODES) as Signal[]).find((s) =>
      EXIT_CODES[s] === this.exitCode
    );
    // A signal cannot end the first process of a container, nor any on Windows.
    const canEndBySignal = process.pid !== 1 && process.platform !== "win32";
    if (signal !== undefined && process.exitCode === undefined && canEndBySignal) {
      process.on("exit", () => {
        if (process.exitCode !== this.exitCode) return;
        process.removeAllListeners(signal);
        process.kill(process.pid, signal);
        // Deno takes it on another thread.
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SIGNAL_MS);
      });
    }
    process.exit(process.exitCode ?? this.exitCode);
  }
}

function isOnlyListener(event: string): boolean {
  return process.listenerCount(event) === 1;
}

/** The one of this thread. */
export const shutdown: Shutdown = new Shutdown();
