import process from "node:process";
import type { MessagePort } from "node:worker_threads";
import { UsageError } from "@pendant/futures";
import { messageOf } from "../errors.ts";
import { takeTransfers } from "../transfer.ts";
import { JobSlots, NONE } from "../transport/job-slots.ts";
import { unwrapMessage, wrapMessage, wrapThrown } from "../transport/message.ts";
import {
  NEEDS_REQUEST,
  Outbox,
  RESULT_IN_MESSAGE,
  STOPPED,
  VALUE_IN_SLOT,
} from "../transport/outbox.ts";
import { SpinWait } from "../transport/spin-wait.ts";
import { type Request, WAKE, type WorkerData } from "../transport/protocol.ts";
import { CurrentJob } from "./current-job.ts";

/** The exports of a job module. */
export type Jobs = Record<string, unknown>;

/** A busy worker lets its own timers and I/O run this often. */
const TURN_EVERY_MS = 2;

/** The loop of one worker: it claims a job, runs it to its end, reports, and claims the next. */
export class Server {
  private readonly data: WorkerData;
  private readonly jobs: Jobs;
  private readonly port: MessagePort;
  private readonly slots: JobSlots;
  private readonly outbox: Outbox;
  private readonly spin = new SpinWait();
  private hasExited = false;
  private woken: PromiseWithResolvers<void> | undefined = undefined;
  private request: PromiseWithResolvers<Request> | undefined = undefined;

  constructor(data: WorkerData, jobs: Jobs, port: MessagePort) {
    this.data = data;
    this.jobs = jobs;
    this.port = port;
    this.slots = new JobSlots(data.slots);
    this.outbox = new Outbox(data.outbox);
  }

  start(): void {
    this.port.on("message", (message) => {
      if (message !== WAKE) return this.request?.resolve(unwrapMessage<Request>(message)!);
      this.woken?.resolve();
      CurrentJob.running?.deliverCancel();
    });
    this.port.on("messageerror", (error) => this.request?.reject(error));
    // On Bun 1.2 `process.exit` returns, and the job that called it must not seem to have finished.
    process.on("exit", () => this.hasExited = true);
    this.outbox.isAsleep = false;
    void this.loop();
  }

  private async loop(): Promise<void> {
    const { slots, data: { id } } = this;
    const output = [process.stdout, process.stderr];
    let turnedAt = performance.now();
    for (;;) {
      if (performance.now() - turnedAt > TURN_EVERY_MS) {
        await new Promise((resolve) => setImmediate(resolve));
        turnedAt = performance.now();
      }
      const slot = this.claim();
      if (slot === NONE) {
        await this.sleep();
        turnedAt = performance.now();
      } else if (slots.begin(slot, id)) {
        const kind = await this.runJob(slot);
        // Node drops the output that a worker still holds when the process ends.
        for (const stream of output) if (stream.writableLength > 0) await flush(stream);
        if (this.hasExited || !slots.finish(slot, id)) return;
        this.report(slot, kind);
      } else this.report(slot, STOPPED);
    }
  }

  private claim(): number {
    let slot = this.slots.claim();
    while (slot === NONE && this.spin.shouldSpin()) slot = this.slots.claim();
    if (slot !== NONE) this.spin.endWait();
    return slot;
  }

  private async sleep(): Promise<void> {
    // The host posts a job and then reads `isAsleep`, so in this order no wake is lost.
    this.outbox.isAsleep = true;
    if (!this.slots.hasUnclaimed) await (this.woken = Promise.withResolvers()).promise;
    this.outbox.isAsleep = false;
  }

  /** Runs one job and hands over its outcome. Gives the kind of report to make. */
  private async runJob(slot: number): Promise<number> {
    const job = CurrentJob.running = new CurrentJob(this.slots, slot);
    try {
      const request = this.slots.hasData(slot)
        ? this.slots.read(slot)
        : await this.receiveRequest(slot);
      if (request.length === 0) return STOPPED;
      job.name = request[0] as string;
      return this.deliver(slot, job.name, await job.run(this.find(job.name), request.slice(1)));
    } catch (error) {
      if (job.isStoppedBy(error)) return STOPPED;
      this.port.postMessage(wrapThrown(error));
      return RESULT_IN_MESSAGE;
    } finally {
      CurrentJob.running = undefined;
    }
  }

  private async receiveRequest(slot: number): Promise<Request> {
    this.request = Promise.withResolvers();
    this.report(slot, NEEDS_REQUEST);
    try {
      return await this.request.promise;
    } finally {
      this.request = undefined;
    }
  }

  private find(name: string): unknown {
    const { jobs } = this;
    if (typeof jobs[name] === "function") return jobs[name];
    // Node lists only those exports of a CommonJS module that it can see without running it.
    const all: Jobs = { ...jobs, ...jobs.default as Jobs };
    const names = Object.keys(all).filter((key) => typeof all[key] === "function");
    if (names.includes(name)) return all[name];
    throw new UsageError(
      `${this.data.module} exports no function "${name}". It has: ${names.join(", ")}.`,
    );
  }

  private deliver(slot: number, name: string, value: unknown): number {
    const values = [value];
    const transfers = takeTransfers(values);
    if (transfers === undefined && this.slots.write(slot, values)) return VALUE_IN_SLOT;
    try {
      this.port.postMessage(wrapMessage({ ok: true, value }, transfers), transfers ?? []);
    } catch (cause) {
      throw new UsageError(
        `The result of "${name}" cannot leave its worker: ${messageOf(cause)} ` +
          "Return what structuredClone can copy.",
        { cause },
      );
    }
    return RESULT_IN_MESSAGE;
  }

  private report(slot: number, kind: number): void {
    this.outbox.push(slot, kind);
    if (this.slots.takeWakeRequest()) this.port.postMessage(WAKE);
  }
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}
