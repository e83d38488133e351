import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { all, run, type Work } from "@pendant/task";

export function sum(numbers: readonly (number | void)[]): number {
  return numbers.reduce<number>((total, number) => total + (number ?? 0), 0);
}

export function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make);
}

/** Runs each piece of work as its own task, and adds up what they give. */
export function runAll(work: Work<number | void>[]): Promise<number> {
  return run(all(work)).then(sum);
}

export function awaitAll(...work: PromiseLike<number | void>[]): Promise<number> {
  return Promise.all(work).then(sum);
}

/** A hand-written state machine: it polls `count` futures in turn, and adds up their scores. */
export class Machine<T> extends Future<number> {
  private readonly count: number;
  private readonly make: (step: number) => Future<T>;
  private readonly score: (value: T) => number;
  private waiting: Future<T> | undefined = undefined;
  private step = 0;
  private total = 0;

  constructor(count: number, make: (step: number) => Future<T>, score: (value: T) => number) {
    super();
    this.count = count;
    this.make = make;
    this.score = score;
  }

  protected poll(cx: Context): Poll<number> {
    for (; this.step < this.count; this.step++) {
      const future = this.waiting ?? this.make(this.step);
      const value = future.pend(cx);
      if (value === PENDING) {
        this.waiting = future;
        return PENDING;
      }
      this.waiting = undefined;
      this.total += this.score(value);
    }
    return this.total;
  }

  protected override abandon(): void {
    this.waiting?.drop();
  }
}
