import { clearInterval, setInterval } from "node:timers";
import { type Transferable, Worker } from "node:worker_threads";
import { systemClock, type Timer } from "@pendant/futures";
import { callLater } from "../../runtime/cancellation.ts";
import { messageOf, WorkerError } from "../errors.ts";
import { type JobSlots, NONE } from "../transport/job-slots.ts";
import { unwrapMessage, wrapMessage } from "../transport/message.ts";
import { kindOf, Outbox, RESULT_IN_MESSAGE, slotOf } from "../transport/outbox.ts";
import {
  EXIT_CODE,
  type Reply,
  type Request,
  WAKE,
  type WorkerData,
} from "../transport/protocol.ts";
import { closeDescriptors, descriptorRecord } from "./descriptors.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { ENTRY, SERVE_URL, withoutEntry } from "./entry.ts";

/** Bounds an exit that a listener holds up, or that Deno 2.5 does not report. */
const EXIT_LIMIT_MS = 1000;

/** One worker, as the host sees it. */
export class Thread {
  readonly id: number;
  readonly outbox: Outbox;
  readonly worker: Worker;
  /** Results that came by message, oldest first. Each belongs to one report. */
  readonly replies: Reply[] = [];
  /** The slot of the job that it was killed for, or `NONE`. */
  killedFor: number = NONE;
  private readonly slots: JobSlots;
  private kill: { slot: number; timer: Timer } | undefined = undefined;
  private exitTimer: Timer | undefined = undefined;
  private hold: ReturnType<typeof setInterval> | undefined = undefined;
  private exitCode: number | undefined = undefined;
  private failure: ErrorOptions | undefined = undefined;

  constructor(id: number, dispatcher: Dispatcher) {
    const { slots, poller, settings: { module } } = dispatcher;
    this.id = id;
    this.slots = slots;
    this.outbox = Outbox.create(slots.count);
    const data: WorkerData = { id, module, slots: slots.memory, outbox: this.outbox.memory };
    const record = descriptorRecord();
    const workerData = { ...data, serve: SERVE_URL, "pendant.descriptors": record };
    this.worker = new Worker(ENTRY, { workerData });
    const receive = (reply: Reply | undefined): void => {
      if (reply?.ok === false && reply.isFatal) this.failure = { cause: reply.error };
      else if (reply !== undefined) this.replies.push(reply);
      poller.start();
    };
    this.worker.on("message", (message) => {
      if (message?.[EXIT_CODE] === undefined) return receive(unwrapMessage(message));
      this.exitCode = message[EXIT_CODE];
      this.exitTimer = callLater(systemClock, EXIT_LIMIT_MS, () => void this.worker.terminate());
    });
    this.worker.on("messageerror", (error) => receive({ ok: false, error }));
    this.worker.on("error", (cause) => {
      this.failure ??= { cause };
      this.stop();
    });
    this.worker.once("exit", (code) => {
      this.exitCode ??= code;
      this.kill?.timer.cancel();
      this.exitTimer?.cancel();
      closeDescriptors(record, () => {
        clearInterval(this.hold);
        dispatcher.exited(this, this.describeExit(module));
      });
    });
  }

  /** Whether the oldest report can be acted on. */
  get hasReport(): boolean {
    return this.outbox.peek() !== NONE && !this.isMessageDue;
  }

  /** Whether the oldest report needs a message that the host's event loop has yet to deliver. */
  get isMessageDue(): boolean {
    const report = this.outbox.peek();
    return report !== NONE && kindOf(report) === RESULT_IN_MESSAGE && this.replies.length === 0;
  }

  /** Makes it look for a new job, and at its running job's cancel flag. */
  wake(): void {
    this.worker.postMessage(WAKE);
  }

  send(request: Request, transfers?: Transferable[]): void {
    this.worker.postMessage(wrapMessage(request, transfers), transfers);
  }

  /** Kills it in `ms`, unless it has finished the job in `slot` by then. */
  killIn(ms: number, slot: number): void {
    if (this.kill?.slot === slot) return;
    this.kill?.timer.cancel();
    const timer = callLater(systemClock, ms, () => {
      if (!this.slots.markKilled(slot, this.id)) return;
      this.killedFor = slot;
      this.stop();
    });
    this.kill = { slot, timer };
  }

  cancelKill(slot: number): void {
    if (this.kill?.slot !== slot) return;
    this.kill.timer.cancel();
    this.kill = undefined;
  }

  /** Once it has exited: the slots of the jobs whose outcome it will never give. */
  lostSlots(): Set<number> {
    const { slots, outbox } = this;
    const lost = new Set<number>();
    for (; outbox.peek() !== NONE; outbox.advance()) lost.add(slotOf(outbox.peek()));
    for (let slot = 0; slot < slots.count; slot++) {
      if (slot === this.killedFor || slots.isRunBy(slot, this.id)) lost.add(slot);
    }
    return lost;
  }

  stop(): void {
    if (this.outbox.claimEnd()) void this.worker.terminate();
  }

  /** Stops it for a closing pool. On Bun 1.2, a worker that is ending does not hold the process. */
  stopAndHoldProcess(): void {
    this.hold ??= setInterval(() => {}, 60_000);
    this.stop();
  }

  private describeExit(module: string): WorkerError {
    const { failure, exitCode: code } = this;
    const why = failure ? withoutEntry(messageOf(failure.cause)) : `it exited with code ${code}`;
    return this.outbox.hasLoaded
      ? new WorkerError("crash", `A worker of ${module} crashed: ${why}`, failure)
      : new WorkerError("load", `A worker could not load ${module}: ${why}`, failure);
  }
}
