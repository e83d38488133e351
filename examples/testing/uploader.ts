// The module under test: it uploads readings over a link that fails, and must not lose one.
import { retry, type Task, withTimeout } from "@pendant/task";

/** Sends one reading to the server. */
export type Link = (reading: number) => Task<void>;

/** Uploads until `backlog` is empty. A reading that was not sent goes back, even on a cancel. */
export function* upload(backlog: number[], send: Link): Task<void> {
  for (let reading; (reading = backlog.shift()) !== undefined;) {
    const taken = reading;
    let isSent = false;
    try {
      yield* retry(() => withTimeout(send(taken), 5000), { retries: Infinity });
      isSent = true;
    } finally {
      if (!isSent) backlog.unshift(taken);
    }
  }
}
