import { ready, select, timeoutOr } from "@pendant/futures";
import { broadcast, channel, Latch, Mutex, watch } from "@pendant/sync";
import { ThreadChannel, ThreadMutex, ThreadNotification } from "@pendant/sync/thread";
import { run } from "@pendant/task";
import { heapGrowth, liveHeap } from "../../../../test-support/heap.ts";

const { sender, receiver } = channel(1);
const [clone, news, level] = [receiver.clone(), broadcast(1), watch(0)];
const [mutex, latch, threadMutex] = [new Mutex(), new Latch(), new ThreadMutex()];
const [threadChannel, interrupt] = [new ThreadChannel(8), new ThreadNotification()];
mutex.tryLock();
threadMutex.tryLock();

const repeat = (step) => (count) =>
  run(function* () {
    for (let i = 0; i < count; i++) yield* step();
  });

const growth = {
  select: await heapGrowth(
    repeat(() => select({ item: receiver.receive(), lock: mutex.lock(), now: ready() })),
    1e6,
  ),
  timeout: await heapGrowth(repeat(() => timeoutOr(clone.receive(), 0, 0)), 1e6),
  "latch and watch": await heapGrowth(
    repeat(() => select({ a: latch.wait(), b: level.until(() => false), now: ready() })),
    200_000,
  ),
  "short-lived ends": await heapGrowth((count) => {
    for (let i = 0; i < count; i++) {
      for (const end of [sender.clone(), receiver.clone(), news.subscribe()]) end.close();
      level.subscribe();
    }
  }, 200_000),
  threads: await heapGrowth(
    repeat(() =>
      select({ a: threadChannel.receive(), b: threadMutex.lock(), c: interrupt.wait(), d: ready() })
    ),
    1e6,
  ),
  "short-lived thread objects": await heapGrowth(
    repeat(() => timeoutOr(new ThreadNotification().wait(), 0, 0)),
    5000,
  ),
};

const before = await liveHeap();
const large = channel(2 ** 40);
const subscriber = news.subscribe();
function passThrough() {
  for (let i = 0; i < 1e6; i++) large.sender.trySend(i);
  while (large.receiver.size > 0) large.receiver.tryReceive();
  large.sender.trySend(new Array(1e6).fill(0));
  news.send(large.receiver.tryReceive());
  subscriber.tryReceive();
}
await new Promise((resolve) => setTimeout(() => resolve(passThrough())));
growth["delivered items"] = await liveHeap() - before;
large.sender.close();
subscriber.close();

console.log(JSON.stringify(growth));
