// The other thread of the thread rows. It answers over shared memory, or else by message.
import { parentPort, workerData } from "node:worker_threads";
import { CLOSED } from "@pendant/sync";
import { ThreadChannel, ThreadNotification } from "@pendant/sync/thread";

export interface Orders {
  /** Over what to answer, and the memory for requests and for replies. */
  readonly shared?: ["channel" | "notification", SharedArrayBuffer, SharedArrayBuffer];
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
} else if (shared[0] === "channel") {
  const [requests, answers] = [new ThreadChannel(shared[1]), new ThreadChannel(shared[2])];
  while (requests.blockingReceive() !== CLOSED) {
    for (let i = 0; i < replies; i++) answers.blockingSend(message);
  }
} else {
  const [ping, pong] = [new ThreadNotification(shared[1]), new ThreadNotification(shared[2])];
  for (let seen = 0;; pong.notify()) seen = ping.blockingWait(seen);
}
