import { type Transferable, Worker } from "node:worker_threads";
import { messageOf, WorkerError } from "../errors.ts";
import { type Board, NONE } from "../wire/board.ts";
import { kindOf, Outbox, PARCEL_SENT } from "../wire/outbox.ts";
import { BELL, type Briefing, type Parcel, type Request, SERVE_KEY } from "../wire/protocol.ts";
import { packThrown, unpackThrown } from "../wire/thrown.ts";

const SERVE_URL = new URL(
  `../inside/serve.${import.meta.url.endsWith(".ts") ? "ts" : "js"}`,
  import.meta.url,
).href;

// The one kind of entry that starts everywhere: Deno refuses an https: URL, and a bundle has no
// file of ours. The job module loads first, since it may bring its own copy of the serving side.
const ENTRY = new URL(`data:text/javascript,${
  encodeURIComponent(`
    import { workerData } from "node:worker_threads";
    const key = Symbol.for("${SERVE_KEY}");
    const loading = import(workerData.module);
    const failure = await loading.then(() => {}, (error) => error);
    if (!globalThis[key]) await import(workerData.serve).catch((cause) => {
      throw failure ?? new Error('Add import "@pendant/task/worker" to a bundled job module.', { cause });
    });
    globalThis[key](workerData, loading);
  `)
}`);

/** What a thread tells its owner. */
export interface ThreadEvents {
  /** There may be new reports. */
  rang(): void;
  /** The worker is gone. Reports that it made are still to be read. */
  exited(thread: Thread, error: WorkerError): void;
}

/** One worker, as the host sees it. */
export class Thread {
  readonly id: number;
  readonly outbox: Outbox;
  /** Outcomes that came by message, oldest first. Each belongs to one report. */
  readonly parcels: Parcel[] = [];
  /** Whether the host has ended it. */
  isStopped = false;
  /** The slot of the job that it was killed for, or `NONE`. */
  killedFor: number = NONE;
  private readonly worker: Worker;
  private failure: ErrorOptions | undefined = undefined;

  constructor(id: number, module: string, board: Board, events: ThreadEvents) {
    this.id = id;
    this.outbox = Outbox.create(board.slots);
    const briefing: Briefing = { id, module, board: board.memory, outbox: this.outbox.memory };
    this.worker = new Worker(ENTRY, { workerData: { ...briefing, serve: SERVE_URL } });
    const receive = (message: Parcel | typeof BELL): void => {
      if (isParcel(message)) this.receive(message);
      events.rang();
    };
    this.worker.on("message", receive);
    this.worker.on("messageerror", (error) => receive({ threw: packThrown(error) }));
    this.worker.on("error", (cause) => this.failure ??= { cause });
    this.worker.once("exit", (code) => events.exited(this, this.describeExit(module, code)));
  }

  /** Whether the oldest report can be acted on. A parcel may come later than its report. */
  get hasReport(): boolean {
    const report = this.outbox.peek();
    return report !== NONE && (kindOf(report) !== PARCEL_SENT || this.parcels.length > 0);
  }

  /** Makes it look at the board and at its job's cancel flag. */
  ring(): void {
    this.worker.postMessage(BELL);
  }

  send(request: Request, transfers?: Transferable[]): void {
    this.worker.postMessage(request, transfers);
  }

  holdProcess(isHeld: boolean): void {
    if (isHeld) this.worker.ref();
    else this.worker.unref();
  }

  stop(): void {
    if (this.isStopped) return;
    this.isStopped = true;
    void this.worker.terminate();
  }

  private receive(parcel: Parcel): void {
    if (this.outbox.hasLoaded) this.parcels.push(parcel);
    else if ("threw" in parcel) {
      this.failure = { cause: unpackThrown(parcel.threw) };
      void this.worker.terminate();
    }
  }

  private describeExit(module: string, code: number): WorkerError {
    const { failure } = this;
    const why = failure ? messageOf(failure.cause) : `it exited with code ${code}`;
    return this.outbox.hasLoaded
      ? new WorkerError("crash", `A worker of ${module} crashed: ${why}`, failure)
      : new WorkerError("load", `A worker could not load ${module}: ${why}`, failure);
  }
}

/** Code in the job module may post messages of its own. */
function isParcel(message: unknown): message is Parcel {
  return typeof message === "object" && message !== null &&
    ("returned" in message || "threw" in message);
}
