import type { Worker } from "node:worker_threads";
import type { Result } from "@pendant/futures";
import type { Struct } from "../sys/struct.ts";
import { startTextWorker } from "../sys/text-worker.ts";

/** One call. `bytes` and `pointers` are those of its argument. */
export interface Ioctl extends Pick<Struct, "bytes" | "pointers"> {
  readonly fd: number;
  readonly request: number;
}

/** What the kernel gave, or `-errno`, and the argument as the kernel left it. */
export interface IoctlReply {
  readonly result: number;
  readonly bytes: Uint8Array;
}

const LOOP = `
  const { parentPort } = process.getBuiltinModule("node:worker_threads");
  const ioctl = bind("ioctl", ["i32", "u32", "buffer"]);
  parentPort.on("message", (call) => {
    if (call === null) return parentPort.postMessage(null);
    // An array on an explicit buffer never changes its address.
    const bytes = new Uint8Array(new ArrayBuffer(call.bytes.length));
    bytes.set(call.bytes);
    const view = new DataView(bytes.buffer);
    for (const at of call.pointers) {
      view.setBigUint64(at, addressOf(bytes) + view.getBigUint64(at, true), true);
    }
    const returned = ioctl(call.fd, call.request, bytes);
    const result = returned < 0 ? -errno() : returned;
    parentPort.postMessage({ result, bytes });
  });
`;

/**
 * A worker that makes one ioctl at a time, however long it blocks. It keeps the process alive only
 * during a call. If it is lost, the next call starts another.
 */
export class IoctlThread {
  private readonly prelude: string;
  private worker: Worker | undefined = undefined;
  private onEnd: ((outcome: Result<IoctlReply>) => void) | undefined = undefined;

  /** See `Ffi.workerPrelude`. */
  constructor(prelude: string) {
    this.prelude = prelude;
  }

  /** Makes the call, or for `null` only gets ready to. Send no other until it has called back. */
  send(call: Ioctl | null, onEnd: (outcome: Result<IoctlReply>) => void): void {
    try {
      this.worker ??= this.start();
    } catch (error) {
      return onEnd({ ok: false, error });
    }
    this.onEnd = onEnd;
    this.worker.ref();
    this.worker.postMessage(call);
  }

  /** Ends the worker, which must not be in a call. */
  stop(): void {
    void this.worker?.terminate();
  }

  private start(): Worker {
    let error: unknown = new Error("It has exited.");
    const worker = startTextWorker(this.prelude + LOOP)
      .on("message", (value) => this.end({ ok: true, value }))
      .on("error", (thrown) => error = thrown)
      .on("exit", () => {
        this.worker = undefined;
        this.end({ ok: false, error });
      });
    worker.unref();
    return worker;
  }

  private end(outcome: Result<IoctlReply>): void {
    const { onEnd } = this;
    if (onEnd === undefined) return;
    this.onEnd = undefined;
    // Deno 2.5 counts these calls, so each must match one `ref`.
    this.worker?.unref();
    onEnd(outcome);
  }
}
