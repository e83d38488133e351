import { NATIVE, O_CLOEXEC } from "./constants.ts";
import { type FileCall, makeCalls } from "./file-calls.ts";
import { startTextWorker } from "./text-worker.ts";

/** The words that the two threads share. */
const [STATE, THREAD_ID, LENGTH, IS_KEPT] = [0, 1, 2, 3];
const [STARTING, IDLE, CALLING, ENDED] = [0, 1, 2, 3];
/** Room for the longest path, however it is escaped. */
const MAILBOX_SIZE = 32 * 1024;
/** How long a thread that is not kept waits for more calls. */
const LINGER_MS = 1000;

const LOOP = `
  const { workerData } = process.getBuiltinModule("node:worker_threads");
  const [words, mailbox] = [new Int32Array(workerData.words), new Uint8Array(workerData.mailbox)];
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
  const open = bind("open", ["buffer", "i32", "u32"]);
  const flock = bind("flock", ["i32", "i32"]);
  const byAddress = bind("ioctl", ["i32", "u32", "buffer"]);
  const byValue = bind("ioctl", ["i32", "u32", "u64"]);
  const orErrno = (result) => result < 0 ? -errno() : result;
  const sys = {
    open: (path, flags) => orErrno(open(encoder.encode(path + "\\0"), flags | ${O_CLOEXEC}, 0)),
    flock: (fd, operation) => orErrno(flock(fd, operation)),
    ioctl: (fd, request, argument) => orErrno(typeof argument === "number"
      ? byValue(fd, request, BigInt(argument))
      : byAddress(fd, request, argument)),
  };
  words[${THREAD_ID}] = bind("syscall", ["u64"])(${NATIVE.gettid}n);
  for (;;) {
    Atomics.store(words, ${STATE}, ${IDLE});
    while (Atomics.load(words, ${STATE}) === ${IDLE}) {
      const limit = words[${IS_KEPT}] ? Infinity : ${LINGER_MS};
      if (Atomics.wait(words, ${STATE}, ${IDLE}, limit) === "timed-out" && !words[${IS_KEPT}]) {
        Atomics.compareExchange(words, ${STATE}, ${IDLE}, ${ENDED});
      }
    }
    if (words[${STATE}] === ${ENDED}) break;
    const [fd, calls] = JSON.parse(decoder.decode(mailbox.slice(0, words[${LENGTH}])));
    for (const call of calls) {
      if (Array.isArray(call.argument)) call.argument = Uint8Array.from(call.argument);
    }
    const results = (${makeCalls})(sys, fd, calls);
    const answers = calls.map(({ argument }) => argument?.length ? [...argument] : []);
    const reply = encoder.encode(JSON.stringify([results, answers]));
    mailbox.set(reply);
    words[${LENGTH}] = reply.length;
  }
`;

/**
 * A worker that makes one list of calls at a time. It is reached through shared memory alone, so
 * that its answer can be had without a turn of the event loop. It never keeps the process alive.
 */
export class CallThread {
  /** Why it has ended, if it did not end for want of work. */
  failure: unknown = undefined;
  private readonly words = new Int32Array(new SharedArrayBuffer(16));
  private readonly mailbox = new Uint8Array(new SharedArrayBuffer(MAILBOX_SIZE));

  /** See `Ffi.workerPrelude`. */
  constructor(prelude: string) {
    const workerData = { words: this.words.buffer, mailbox: this.mailbox.buffer };
    startTextWorker(prelude + LOOP, workerData).on("error", (error) => {
      this.failure = error;
      Atomics.store(this.words, STATE, ENDED);
    }).unref();
  }

  get state(): "starting" | "idle" | "calling" | "ended" {
    const state = Atomics.load(this.words, STATE);
    if (state === STARTING) return "starting";
    return state === IDLE ? "idle" : state === CALLING ? "calling" : "ended";
  }

  /** The kernel's id of the thread, once it has started. */
  get id(): number {
    return this.words[THREAD_ID];
  }

  /** Sets whether it stays however long it is idle. */
  setKept(isKept: boolean): void {
    if (Atomics.exchange(this.words, IS_KEPT, Number(isKept)) === 1 && !isKept) {
      Atomics.notify(this.words, STATE);
    }
  }

  /** Starts the calls on a thread that was idle. It gives false if that has ended since. */
  trySend(fd: number, calls: readonly FileCall[]): boolean {
    const plain = (_: string, value: unknown): unknown =>
      value instanceof Uint8Array ? [...value] : value;
    const request = new TextEncoder().encode(JSON.stringify([fd, calls], plain));
    this.mailbox.set(request);
    this.words[LENGTH] = request.length;
    if (Atomics.compareExchange(this.words, STATE, IDLE, CALLING) !== IDLE) return false;
    Atomics.notify(this.words, STATE);
    return true;
  }

  /** Once it has made `calls`, fills in their arguments and gives their results. */
  receive(calls: readonly FileCall[]): number[] {
    const reply = new TextDecoder().decode(this.mailbox.slice(0, this.words[LENGTH]));
    const [results, answers] = JSON.parse(reply) as [number[], number[][]];
    calls.forEach((call, at) => {
      if (call.name === "ioctl" && typeof call.argument !== "number") {
        call.argument.set(answers[at]);
      }
    });
    return results;
  }
}
