// The other thread of the thread rows. It answers over shared memory, or else by message.
import { parentPort, workerData } from "node:worker_threads";
import { CLOSED } from "@pendant/sync";
import { ThreadChannel } from "@pendant/sync/thread";

export interface Orders {
  /** The memory for requests and for replies. */
  readonly shared?: [SharedArrayBuffer, SharedArrayBuffer];
  /** How many messages answer each request, and how long each is. */
  readonly replies: number;
  readonly length: number;
}

const { shared, replies, length }: Orders = workerData;
const message = new Uint8Array(length);

if (shared === undefined) {
  parentPort!.on("message", () => {
    for (let i = 0; i < replies; i++) parentPort!.postMessage(message);
  });
} else {
  const [requests, answers] = [new ThreadChannel(shared[0]), new ThreadChannel(shared[1])];
  while (requests.blockingReceive() !== CLOSED) {
    for (let i = 0; i < replies; i++) answers.blockingSend(message);
  }
}
