// The async functions that every promise-based contender runs, Pendant's `await` included.
import { awaitAll, times } from "./drive.ts";

export interface PromiseChannel {
  readonly sender: { send(item: number): PromiseLike<unknown> };
  readonly receiver: { receive(): PromiseLike<unknown> };
}

export interface PromiseLock<G> {
  acquire(): PromiseLike<G>;
  release(guard: G): void;
}

/** For a peer whose one object is both ends. */
export function ends(both: PromiseChannel["sender"] & PromiseChannel["receiver"]): PromiseChannel {
  return { sender: both, receiver: both };
}

export async function sendOnes({ sender }: PromiseChannel, count: number): Promise<void> {
  for (let i = 0; i < count; i++) await sender.send(1);
}

async function receiveSum({ receiver }: PromiseChannel, count: number): Promise<number> {
  let total = 0;
  for (let i = 0; i < count; i++) total += await receiver.receive() as number;
  return total;
}

export function stream(channel: PromiseChannel, count: number, pairs: number): Promise<number> {
  return awaitAll(
    ...times(pairs, () => sendOnes(channel, count / pairs)),
    ...times(pairs, () => receiveSum(channel, count / pairs)),
  );
}

export function pingPong<C extends PromiseChannel>(
  [ping, pong]: [C, C],
  count: number,
  receive: (channel: C) => PromiseLike<unknown> = (channel) => channel.receiver.receive(),
): Promise<number> {
  async function serve(): Promise<void> {
    for (let i = 0; i < count; i++) await pong.sender.send(await ping.receiver.receive() as number);
  }
  async function ask(): Promise<number> {
    let total = 0;
    for (let i = 0; i < count; i++) {
      await ping.sender.send(1);
      total += await receive(pong) as number;
    }
    return total;
  }
  return awaitAll(serve(), ask());
}

/** With more than one contender, each waits once while it holds the lock. */
export function contend<G>(lock: PromiseLock<G>, count: number, tasks: number): Promise<number> {
  const turns = count / tasks;
  return Promise.all(times(tasks, async () => {
    for (let i = 0; i < turns; i++) {
      const guard = await lock.acquire();
      try {
        if (tasks > 1) await null;
      } finally {
        lock.release(guard);
      }
    }
  })).then(({ length }) => length * turns);
}
