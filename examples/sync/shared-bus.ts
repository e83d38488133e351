// Three sensors share one bus, and report through one channel. A reading that cannot get the bus
// in time is skipped, and has taken nothing.
import { timeout } from "@pendant/futures";
import { channel, CLOSED, Mutex, type Receiver, type Sender } from "@pendant/sync";
import { main, scope, sleep, type Task } from "@pendant/task";

const bus = new Mutex();

function* sample(name: string, readings: Sender<string>): Task<void> {
  using sender = readings;
  for (let round = 1; round <= 2; round++) {
    const turn = yield* timeout(bus.lock(), 5000);
    if (!turn.ok) continue;
    {
      using _held = turn.value;
      yield* sleep(2);
    }
    yield* sender.send(`${name} ${round}`);
  }
}

function* log(receiver: Receiver<string>): Task<void> {
  for (let line; (line = yield* receiver.receive()) !== CLOSED;) console.log(line);
}

await main(scope(function* (s) {
  const { sender, receiver } = channel<string>(4);
  for (const name of ["heat", "wind", "rain"]) s.spawn(sample(name, sender.clone()));
  // The channel closes when the last of the three clones does.
  sender.close();
  yield* log(receiver);
}));
