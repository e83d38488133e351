import {
  boxed,
  interval,
  join,
  map,
  Notification,
  ready,
  select,
  selectAll,
  timeout,
  timeoutOr,
} from "@pendant/futures";
import { channel, Mutex } from "@pendant/sync";
import { all, never, race, run, scope, shield, sleep, withTimeout, yieldNow } from "@pendant/task";

const ROUNDS = 150;

/**
 * Sends many kinds of future and task through the shared paths, as a real program would. Without
 * it, an engine specialises those paths for the one kind that a row uses.
 */
export async function warmUp(): Promise<void> {
  const { sender, receiver } = channel<unknown>(1);
  const [mutex, notification] = [new Mutex(), new Notification()];
  for (let round = 0; round < ROUNDS; round++) {
    await timeout(ready(round), 1000);
    await run(scope(async (s) => {
      s.background(async () => await never());
      await s.spawn(async () => (await mutex.lock()).unlock());
      await withTimeout(async () => await sender.send(round), 1000);
      await receiver.receive();
    }));
    await run(scope(function* (s) {
      s.background(never);
      s.background(interval(1000).tick());
      s.spawn(notification.wait());
      s.spawn(function* () {
        (yield* mutex.lock()).unlock();
        yield* sender.send(round % 2 ? round : { round });
        notification.notify();
      });
      yield* select({ item: receiver.receive(), late: sleep(1000) });
      yield* selectAll({ both: join(ready("a"), map(ready(1.5), String)), none: never() });
      yield* timeoutOr(boxed({ pend: () => round }), 1000, 0);
      yield* all([shield(yieldNow), withTimeout(yieldNow, 1000), race([sleep(0), never()])]);
    }));
  }
}
