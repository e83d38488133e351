import type { Settings } from "../settings.ts";
import type { Board } from "../wire/board.ts";
import { Thread, type ThreadEvents } from "./thread.ts";

/** The workers of a pool. They are started and woken only for jobs that need them. */
export class Crew {
  threads: readonly Thread[] = [];
  /** Off once a worker has failed to load, until the pool is next idle. */
  mayGrow = true;
  private readonly settings: Settings;
  private readonly board: Board;
  private readonly events: ThreadEvents;
  private lastId = 0;
  private isHoldingProcess = false;

  constructor(settings: Settings, board: Board, events: ThreadEvents) {
    this.settings = settings;
    this.board = board;
    this.events = events;
  }

  /** Sees that `jobs` workers are awake, as far as the pool's size allows. */
  rouse(jobs: number): void {
    let missing = Math.min(jobs, this.settings.size);
    for (const { outbox } of this.threads) if (!outbox.isAsleep && --missing === 0) return;
    // Counting again, since a worker that has dozed off meanwhile must not count twice.
    missing = Math.min(jobs, this.settings.size);
    for (const thread of this.threads) {
      if (missing-- === 0) return;
      if (!thread.outbox.isAsleep) continue;
      thread.outbox.isAsleep = false;
      thread.ring();
    }
    while (missing-- > 0 && this.mayGrow) this.start();
  }

  /** The worker that is running the job in `slot`, if one is. */
  running(slot: number): Thread | undefined {
    return this.threads.find((thread) => this.board.isRunBy(slot, thread.id));
  }

  remove(gone: Thread): void {
    this.threads = this.threads.filter((thread) => thread !== gone);
  }

  holdProcess(isHeld: boolean): void {
    if (isHeld === this.isHoldingProcess) return;
    this.isHoldingProcess = isHeld;
    for (const thread of this.threads) thread.holdProcess(isHeld);
  }

  private start(): void {
    const thread = new Thread(++this.lastId, this.settings.module, this.board, this.events);
    thread.holdProcess(this.isHoldingProcess);
    this.threads = [...this.threads, thread];
  }
}
