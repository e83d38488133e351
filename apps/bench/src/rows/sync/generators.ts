// The leanest scheduler of generators: the least that an engine charges for our `yield*`. It has no
// cancel, no errors and no turns for the host, and all its waits share one iterator.
import { Waiters } from "./bare.ts";

export type Steps<T> = Generator<unknown, T, unknown>;
type Wait<T> = { [Symbol.iterator](): Iterator<unknown, T, unknown> };

export class Job {
  /** What its present wait gives, and at last its result. */
  value = 0;
  isDone = false;
  joiner: Job | undefined = undefined;
  next: Job | undefined = undefined;
  readonly steps: Steps<number | void>;

  constructor(steps: Steps<number | void>) {
    this.steps = steps;
  }
}

// Fields, since a module's `let` is checked at each use.
const state = { running: undefined as unknown as Job, isParking: false };
const queue: { head?: Job; tail?: Job } = { head: undefined, tail: undefined };
const result = { value: 0, done: false };

const WAIT = {
  [Symbol.iterator](): Iterator<unknown, number> {
    return this;
  },
  next(): IteratorResult<number, number> {
    result.done = !state.isParking;
    result.value = state.running.value;
    state.isParking = false;
    return result;
  },
};

function give(value: number): Wait<number> {
  state.running.value = value;
  return WAIT;
}

function park(): Wait<number> {
  state.isParking = true;
  return WAIT;
}

function wake(job: Job, value: number): Job {
  job.value = value;
  if (queue.head === undefined) queue.head = job;
  else queue.tail!.next = job;
  return queue.tail = job;
}

function drain(): void {
  for (let job; (job = queue.head) !== undefined;) {
    queue.head = job.next;
    job.next = undefined;
    const { done, value } = (state.running = job).steps.next();
    if (!done) continue;
    job.isDone = true;
    job.value = value ?? 0;
    if (job.joiner !== undefined) wake(job.joiner, job.value);
  }
}

export function spawn(steps: Steps<number | void>): Job {
  return wake(new Job(steps), 0);
}

export function join(job: Job): Wait<number> {
  job.joiner = state.running;
  return job.isDone ? give(job.value) : park();
}

export function yieldNow(): Wait<number> {
  wake(state.running, 0);
  return park();
}

export function* one(): Steps<number> {
  yield* yieldNow();
  return 1;
}

export function until(promise: Promise<number>): Wait<number> {
  const job = state.running;
  void promise.then((value) => {
    wake(job, value);
    drain();
  });
  return park();
}

/** Runs the jobs, and adds up their results. */
export function runAll(all: Steps<number | void>[]): Promise<number> {
  return new Promise((resolve) => {
    const jobs = all.map(spawn);
    spawn(function* (): Steps<void> {
      let total = 0;
      for (const job of jobs) total += yield* join(job);
      resolve(total);
    }());
    drain();
  });
}

/** Also a channel of ones, which has no limit. */
export class Semaphore {
  private free: number;
  private readonly waiters = new Waiters<Job>();

  constructor(permits: number) {
    this.free = permits;
  }

  acquire(): Wait<number> {
    if (this.free > 0) return this.free--, give(1);
    this.waiters.push(state.running);
    return park();
  }

  release(): Wait<number> {
    const job = this.waiters.shift();
    if (job === undefined) this.free++;
    else wake(job, 1);
    return WAIT;
  }
}
