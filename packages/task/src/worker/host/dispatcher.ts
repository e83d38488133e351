import { FutureList, UsageError } from "@pendant/futures";
import { outsideAsyncTask } from "../../runtime/async-context.ts";
import { isTermination, messageOf, terminated, type WorkerError } from "../errors.ts";
import type { Settings } from "../settings.ts";
import { JobSlots, NONE } from "../transport/job-slots.ts";
import { unwrapMessage, wrapMessage } from "../transport/message.ts";
import { kindOf, NEEDS_REQUEST, slotOf, STOPPED, VALUE_IN_SLOT } from "../transport/outbox.ts";
import { CORES } from "../transport/spin-wait.ts";
import type { Call, Outcome } from "./call.ts";
import { Poller } from "./poller.ts";
import type { Thread } from "./thread.ts";
import { ThreadSet } from "./thread-set.ts";

/** Takes accepted jobs to the workers, and their outcomes back. */
export class Dispatcher {
  readonly settings: Settings;
  readonly slots: JobSlots;
  readonly poller: Poller = new Poller(this);
  /** Those who wait for `isStopped`. */
  readonly stopWaiters: FutureList = new FutureList();
  private readonly onJobEnded: () => void;
  private readonly threads = new ThreadSet();
  /** Jobs that have no slot yet. */
  private readonly backlog = new FutureList();
  /** By slot. A slot whose job was abandoned has no call, but is not free until it is reported. */
  private readonly calls: (Call | undefined)[];
  private readonly freeSlots: number[];
  private unfinished = 0;
  private isStopping = false;
  /** True inside `failUnclaimed`. */
  private isFailing = false;

  constructor(settings: Settings, onJobEnded: () => void) {
    this.settings = settings;
    this.onJobEnded = onJobEnded;
    this.slots = JobSlots.create(settings.size);
    this.calls = Array.from({ length: this.slots.count });
    this.freeSlots = [...this.calls.keys()].reverse();
  }

  get hasJobs(): boolean {
    return this.unfinished > 0;
  }

  get isStopped(): boolean {
    return this.isStopping && this.threads.all.length === 0;
  }

  /** False if spinning would take a worker's core, or hold up a message that is due. */
  get maySpin(): boolean {
    const { all } = this.threads;
    return Math.min(this.unfinished, all.length) < CORES && !all.some(isMessageDue);
  }

  add(call: Call): void {
    this.unfinished++;
    this.backlog.push(call);
    this.postBacklog();
    this.poller.start();
  }

  /** Copies the arguments of a job that is still waiting, so that its caller may change them. */
  snapshot(call: Call): void {
    const { request, transfers = [] } = call;
    if (request === undefined) return;
    try {
      const message = wrapMessage(request, transfers);
      const [copy, moved] = structuredClone([message, transfers] as const, { transfer: transfers });
      call.request = unwrapMessage(copy);
      call.transfers = moved;
    } catch (cause) {
      this.abandon(call, unsendable(call, cause));
    }
  }

  /** Ends a job that has not begun, and asks one that has to stop. */
  cancel(call: Call): void {
    const { slot } = call;
    if (call.request !== undefined) return this.abandon(call, undefined);
    if (slot === NONE) return;
    if (this.slots.withdraw(slot)) return this.end(call, undefined);
    this.slots.cancel(slot);
    const thread = this.threads.all.find(({ id }) => this.slots.isRunBy(slot, id));
    thread?.wake();
    if (this.settings.killAfter !== Infinity) thread?.killIn(this.settings.killAfter, slot);
  }

  /** Ends a job here, whatever its worker goes on to do. */
  abandon(call: Call, outcome: Outcome): void {
    if (call.slot !== NONE) this.slots.withdraw(call.slot);
    this.end(call, outcome);
  }

  /** Ends the workers, and with them any job that is left. */
  stop(): void {
    this.isStopping = true;
    this.threads.mayGrow = false;
    this.failUnclaimed(terminated());
    for (const thread of this.threads.all) thread.stopAndHoldProcess();
    this.finishStopping();
  }

  /** Passes a failure that has no caller left to `onError`, in a microtask in case that throws. */
  discard(outcome: Outcome): void {
    if (outcome?.ok !== false || isTermination(outcome.error)) return;
    queueMicrotask(() => outsideAsyncTask(() => this.settings.onError(outcome.error)));
  }

  /** Acts on the workers' reports, and says whether there were any. */
  collect(): boolean {
    let hasFound = false;
    for (const thread of this.threads.all) {
      // The limit ends the loop even if the worker keeps up with it.
      for (let left = this.slots.count; left > 0 && thread.hasReport; left--) {
        this.readReport(thread);
        hasFound = true;
      }
    }
    if (hasFound) this.postBacklog();
    return hasFound;
  }

  /** Asks for a message with the next report. */
  requestWake(): void {
    if (!this.threads.all.some(isMessageDue)) this.slots.requestWake();
    this.threads.keepProcessAlive(true);
  }

  /** A worker is gone. Its last reports are still to be read. */
  exited(thread: Thread, error: WorkerError): void {
    const { threads } = this;
    threads.all = threads.all.filter((other) => other !== thread);
    while (thread.hasReport) this.readReport(thread);
    if (this.isStopping) return this.finishStopping();
    const lost = thread.lostSlots();
    for (const slot of lost) {
      this.freeSlot(slot, slot === thread.killedFor ? undefined : { ok: false, error });
    }
    const canLoad = threads.all.some(({ outbox }) => outbox.hasLoaded);
    if (error.kind === "load" && !canLoad) this.failUnclaimed(error);
    else if (lost.size === 0) this.discard({ ok: false, error });
    if (error.kind === "load" && canLoad) threads.mayGrow = false;
    if (threads.all.length === 0) threads.mayGrow = true;
    this.postBacklog();
    this.poller.start();
  }

  private finishStopping(): void {
    if (this.threads.all.length > 0) return;
    for (const call of this.calls) call && this.end(call, { ok: false, error: terminated() });
    this.stopWaiters.resolveAll();
  }

  private postBacklog(): void {
    const { slots, backlog, freeSlots } = this;
    if (this.isFailing) return;
    while (!backlog.isEmpty && freeSlots.length > 0) {
      const call = backlog.pop() as Call;
      const slot = call.slot = freeSlots.pop()!;
      this.calls[slot] = call;
      if (call.transfers === undefined && slots.write(slot, call.request!)) {
        call.request = undefined;
      }
      slots.post(slot, call.request === undefined);
    }
    if (!this.hasJobs || !slots.hasUnclaimed) return;
    try {
      this.threads.ensureAwake(Math.min(slots.count - freeSlots.length, this.settings.size), this);
    } catch (error) {
      // The runtime refused another thread. Those that exist can still do the work.
      if (this.threads.all.length === 0) this.failUnclaimed(error);
    }
  }

  private readReport(thread: Thread): void {
    const report = thread.outbox.peek();
    const slot = slotOf(report);
    thread.outbox.advance();
    thread.cancelKill(slot);
    switch (kindOf(report)) {
      case NEEDS_REQUEST:
        return this.send(thread, this.calls[slot]);
      case STOPPED:
        return this.freeSlot(slot, undefined);
      case VALUE_IN_SLOT:
        return this.freeSlot(slot, { ok: true, value: this.slots.read(slot)[0] });
      default:
        return this.freeSlot(slot, thread.replies.shift());
    }
  }

  private send(thread: Thread, call: Call | undefined): void {
    if (call === undefined) return thread.send([]);
    try {
      thread.send(call.request!, call.transfers);
      call.request = call.transfers = undefined;
    } catch (cause) {
      thread.send([]);
      this.end(call, unsendable(call, cause));
    }
  }

  private failUnclaimed(error: unknown): void {
    const { backlog, slots } = this;
    // Jobs that these endings let in must not be posted, which would start yet another worker.
    this.isFailing = true;
    for (let slot = slots.claim(); slot !== NONE; slot = slots.claim()) {
      this.freeSlot(slot, this.calls[slot] && { ok: false, error });
    }
    while (!backlog.isEmpty) this.end(backlog.first as Call, { ok: false, error });
    this.isFailing = false;
  }

  private freeSlot(slot: number, outcome: Outcome): void {
    const call = this.calls[slot];
    if (call !== undefined) this.end(call, outcome);
    else this.discard(outcome);
    this.freeSlots.push(slot);
  }

  private end(call: Call, outcome: Outcome): void {
    if (call.slot !== NONE) this.calls[call.slot] = undefined;
    call.slot = NONE;
    call.request = call.transfers = undefined;
    call.unlist();
    if (--this.unfinished === 0 && !this.isStopping) {
      this.threads.keepProcessAlive(false);
      this.threads.mayGrow = true;
    }
    call.settle!(outcome);
    this.onJobEnded();
  }
}

function isMessageDue(thread: Thread): boolean {
  return thread.isMessageDue;
}

function unsendable({ name }: Call, cause: unknown): Outcome {
  const message = `The arguments of "${name}" cannot go to a worker: ${messageOf(cause)} ` +
    "Pass what structuredClone can copy.";
  return { ok: false, error: new UsageError(message, { cause }) };
}
