import { type Result, unwrap } from "@pendant/futures";
import { CallThread } from "./call-thread.ts";
import type { FileCall, Job } from "./file-calls.ts";

/** A call that has taken this long is not waited for by those of other files. */
const SLOW_MS = 15;

interface Work {
  readonly fd: number;
  readonly calls: readonly FileCall[];
  readonly onDone: (fd: number) => void;
  thread?: CallThread;
  startedAt?: number;
  outcome?: Result<number[]>;
}

/**
 * The workers that make blocking calls for all of this thread's files. One is enough, unless a
 * device is slow. Each ends soon after its last call.
 */
export class CallThreads {
  private readonly prelude: string;
  private readonly interrupt: (threadId: number) => void;
  private threads: CallThread[] = [];
  private readonly running = new Map<CallThread, Work>();
  private readonly waiting: Work[] = [];
  private keepers = 0;

  constructor(prelude: string, interrupt: (threadId: number) => void) {
    this.prelude = prelude;
    this.interrupt = interrupt;
  }

  /** See `Background.call`. It gives `onDone` the descriptor once the thread has finished with it. */
  call(fd: number, calls: readonly FileCall[], onDone: (fd: number) => void): Job {
    const work: Work = { fd, calls, onDone };
    const isWaitingForThread = (): boolean => work.thread === undefined && this.isStarting();
    this.waiting.push(work);
    return {
      get isWaitingForThread(): boolean {
        return isWaitingForThread();
      },
      finish: () => {
        this.advance();
        return work.outcome && unwrap(work.outcome);
      },
      interrupt: () => {
        if (work.thread !== undefined && work.outcome === undefined) this.interrupt(work.thread.id);
      },
    };
  }

  /** See `Background.keepReady`. */
  keepReady(): Disposable {
    const count = (change: number): void => {
      this.keepers += change;
      this.advance();
    };
    count(1);
    return { [Symbol.dispose]: () => count(-1) };
  }

  private isStarting(): boolean {
    return this.threads.some((thread) => thread.state === "starting");
  }

  private advance(): void {
    this.threads = this.threads.filter((thread) => this.attend(thread));
    const slowSince = performance.now() - SLOW_MS;
    const isSlow = (thread: CallThread): boolean =>
      (this.running.get(thread)?.startedAt ?? Infinity) < slowSince;
    if (this.waiting.length > 0 && this.threads.every(isSlow)) {
      try {
        this.threads.push(new CallThread(this.prelude));
      } catch (error) {
        this.failWaiting(error);
      }
    }
    this.threads[0]?.setKept(this.keepers > 0);
  }

  /** Takes a thread's answer, and gives it more to do. It gives false once the thread has ended. */
  private attend(thread: CallThread): boolean {
    const { state, failure } = thread;
    if (state === "starting" || state === "calling") return true;
    const work = this.running.get(thread);
    this.running.delete(thread);
    if (failure !== undefined) {
      if (work === undefined) this.failWaiting(failure);
      else work.outcome = { ok: false, error: failure };
    } else if (work !== undefined) {
      const results = thread.receive(work.calls);
      work.onDone(work.calls[0].name === "open" ? results[0] : work.fd);
      work.outcome = { ok: true, value: results };
    }
    if (state === "ended") return false;
    const [next] = this.waiting;
    if (next === undefined) return true;
    if (!thread.trySend(next.fd, next.calls)) return false;
    next.thread = thread;
    next.startedAt = performance.now();
    this.running.set(thread, this.waiting.shift()!);
    return true;
  }

  private failWaiting(error: unknown): void {
    for (const work of this.waiting.splice(0)) work.outcome = { ok: false, error };
  }
}
