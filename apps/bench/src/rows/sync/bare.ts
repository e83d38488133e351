// Lean promise-based primitives: the floor. They cannot be cancelled or closed.

/** A linked queue, since `Array.prototype.shift` is slow on long arrays. */
export class Waiters<T> {
  private head: { value: T; next: Waiters<T>["head"] } | undefined = undefined;
  private tail: Waiters<T>["head"] = undefined;

  push(value: T): void {
    const node = { value, next: undefined };
    if (this.head === undefined) this.head = node;
    else this.tail!.next = node;
    this.tail = node;
  }

  shift(): T | undefined {
    const node = this.head;
    this.head = node?.next;
    return node?.value;
  }
}

const DONE = Promise.resolve();

export class BareSemaphore {
  private free: number;
  private readonly waiters = new Waiters<() => void>();

  constructor(permits: number) {
    this.free = permits;
  }

  acquire(): Promise<void> {
    if (this.free === 0) return new Promise((resolve) => this.waiters.push(resolve));
    this.free--;
    return DONE;
  }

  release(): void {
    const next = this.waiters.shift();
    if (next === undefined) this.free++;
    else next();
  }
}

export class BareChannel {
  private readonly slots: number[];
  private head = 0;
  private size = 0;
  private readonly senders = new Waiters<{ item: number; resolve: () => void }>();
  private readonly receivers = new Waiters<(item: number) => void>();

  constructor(capacity: number) {
    this.slots = new Array(capacity).fill(0);
  }

  send(item: number): Promise<void> {
    const receiver = this.receivers.shift();
    if (receiver !== undefined) receiver(item);
    else if (this.size < this.slots.length) this.put(item);
    else return new Promise((resolve) => this.senders.push({ item, resolve }));
    return DONE;
  }

  receive(): Promise<number> {
    if (this.size === 0) return new Promise((resolve) => this.receivers.push(resolve));
    const item = this.slots[this.head];
    this.head = (this.head + 1) % this.slots.length;
    this.size--;
    const sender = this.senders.shift();
    if (sender !== undefined) {
      this.put(sender.item);
      sender.resolve();
    }
    return Promise.resolve(item);
  }

  private put(item: number): void {
    this.slots[(this.head + this.size++) % this.slots.length] = item;
  }
}

/** Rejects if `promise` takes longer than `ms`. */
export function bareTimeout<T>(promise: Promise<T>, ms: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, ms);
    void promise.then((value) => {
      clearTimeout(timer);
      resolve(value);
    }, reject);
  });
}

/** Rejects when `signal` aborts. */
export function untilAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", reject, { once: true }));
}
