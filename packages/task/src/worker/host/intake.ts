import { type FutureCore, FutureList, UsageError } from "@pendant/futures";
import { terminated } from "../errors.ts";
import type { Settings } from "../settings.ts";
import { Call } from "./call.ts";
import { Dispatcher, type DispatchEvents } from "./dispatcher.ts";

/** The pool's door: it bounds how many jobs are inside, and lets the rest in by turns. */
export class Intake implements DispatchEvents {
  readonly settings: Settings;
  readonly dispatcher: Dispatcher;
  /** Those who wait for the workers to have gone. */
  readonly closers: FutureList = new FutureList();
  state: "open" | "draining" | "stopping" | "closed" = "open";
  /** Places in use, by jobs or by submitters that have been woken. */
  taken = 0;
  /** Calls, which enter by themselves, and the cores of submitters, which are woken to. */
  private readonly line = new FutureList();
  private isAdmitting = false;

  constructor(settings: Settings) {
    this.settings = settings;
    this.dispatcher = new Dispatcher(settings, this);
  }

  /**
   * Takes a place, if there is one and nobody is ahead.
   * @throws {UsageError} if the pool has been closed.
   */
  tryTake(): boolean {
    if (this.state !== "open") throw closedError();
    if (!this.line.isEmpty || !this.hasRoom) return false;
    this.taken++;
    return true;
  }

  /** Starts `call` now, or when its turn comes. */
  enter(call: Call): void {
    if (this.tryTake()) this.dispatcher.add(call);
    else this.line.push(call);
  }

  /** Marks `core` ready once a place has been taken for it. */
  queue(core: FutureCore): void {
    this.line.push(core);
  }

  cancel(call: Call): void {
    if (this.line.remove(call)) call.settle!(undefined);
    else this.dispatcher.cancel(call);
  }

  /** Gives a place back. */
  release(): void {
    this.taken--;
    // A job that fails as it enters releases its place from inside this loop.
    if (this.isAdmitting) return;
    this.isAdmitting = true;
    while (!this.line.isEmpty && this.hasRoom) this.admit(this.line.pop()!);
    this.isAdmitting = false;
    if (this.state === "draining" && this.taken === 0) this.terminate();
  }

  close(): void {
    if (this.state !== "open") return;
    this.state = "draining";
    if (this.taken === 0) this.terminate();
  }

  terminate(): void {
    if (this.isStopping) return;
    this.state = "stopping";
    while (!this.line.isEmpty) this.admit(this.line.pop()!);
    this.dispatcher.stop();
  }

  stopped(): void {
    this.state = "closed";
    this.closers.resolveAll();
  }

  get isStopping(): boolean {
    return this.state === "stopping" || this.state === "closed";
  }

  private get hasRoom(): boolean {
    return this.taken < this.settings.size + this.settings.maxQueue;
  }

  private admit(next: FutureCore): void {
    if (next instanceof Call && this.isStopping) {
      return next.settle!({ ok: false, error: terminated() });
    }
    this.taken++;
    if (next instanceof Call) this.dispatcher.add(next);
    else next.wakeAndMarkReady();
  }
}

function closedError(): UsageError {
  return new UsageError("This pool has been closed, and takes no more jobs. Make a new one.");
}
