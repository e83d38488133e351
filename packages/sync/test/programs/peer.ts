// The other thread of the thread tests.
import { parentPort, workerData } from "node:worker_threads";
import { CLOSED } from "@pendant/sync";
import { ThreadChannel, ThreadMutex, ThreadNotification } from "@pendant/sync/thread";

const nap = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

const roles = {
  count({ buffer, cells, times }) {
    const mutex = new ThreadMutex(buffer);
    for (let i = 0; i < times; i++) mutex.blockingWithLock(() => cells[0]++);
  },

  /** Holds the lock nearly all the time, until it is told to stop. */
  hog({ buffer, cells }) {
    const mutex = new ThreadMutex(buffer);
    while (mutex.blockingWithLock(() => (Atomics.store(cells, 1, 1), nap(2), cells[0] === 0)));
  },

  interrupt({ buffer, delay }) {
    nap(delay);
    new ThreadNotification(buffer).notify();
  },

  answer({ ping, pong, times }) {
    const [asked, answered] = [new ThreadNotification(ping), new ThreadNotification(pong)];
    for (let seen = 0; seen < times; answered.notify()) seen = asked.blockingWait(seen);
  },

  /** Sends messages until `times` or the close. Each is its index and its sender, then a filler. */
  produce({ buffer, id, times }) {
    const channel = new ThreadChannel(buffer);
    let sent = 0;
    for (; sent < times; sent++) {
      const message = new Uint8Array(5 + sent % 40).fill(id);
      new DataView(message.buffer).setUint32(0, sent);
      if (!channel.blockingSend(message)) break;
    }
    return sent;
  },

  consume({ buffer }) {
    const [channel, messages] = [new ThreadChannel(buffer), []];
    for (let message; (message = channel.blockingReceive()) !== CLOSED;) messages.push(message);
    return messages;
  },
};

parentPort.postMessage(roles[workerData.role](workerData));
