// Requests that carry data: an allocator that serves whichever requests fit, so that a large one
// does not hold up the small ones behind it.
import {
  failed,
  type Future,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  ValueListProvider,
} from "@pendant/futures";

/** Part of the budget. Disposing it gives that back. */
export interface Lease extends Disposable {
  readonly bytes: Uint8Array;
  /** Lets Pendant dispose a lease that nobody will receive. */
  readonly [OPENED]: number;
}

/** Hands out buffers within a budget of bytes. */
export class BufferAllocator implements Disposable {
  private readonly budget: number;
  private readonly requests = new ValueListProvider<Lease, number>({ reason: "a buffer" });
  private used = 0;

  constructor(budget: number) {
    this.budget = budget;
  }

  get available(): number {
    return this.budget - this.used;
  }

  /** Waits for `size` bytes. If the future is dropped, a lease that it was given is returned. */
  allocate(size: number): Future<Lease> {
    if (!Number.isInteger(size) || size < 0 || size > this.budget) {
      return failed(new RangeError(`Cannot allocate ${size} bytes out of ${this.budget}`));
    }
    const request = this.requests.get(size);
    this.serve();
    return request;
  }

  /** Fails the requests that are still waiting. */
  [Symbol.dispose](): void {
    this.requests[Symbol.dispose]();
  }

  private serve(): void {
    this.requests.resolveAllMatching((size) => this.tryLease(size));
  }

  private tryLease(size: number): Poll<Lease> {
    if (size > this.available) return PENDING;
    this.used += size;
    let isReturned = false;
    return {
      bytes: new Uint8Array(size),
      [OPENED]: openingStamp(),
      [Symbol.dispose]: () => {
        if (isReturned) return;
        isReturned = true;
        this.used -= size;
        this.serve();
      },
    };
  }
}

if (import.meta.main) {
  using allocator = new BufferAllocator(100);
  const [first, second] = [await allocator.allocate(30), await allocator.allocate(70)];
  const [large, small] = [80, 20].map(async (size) => {
    using lease = await allocator.allocate(size);
    console.log(`got ${lease.bytes.length} bytes`);
  });
  first[Symbol.dispose]();
  await small;
  second[Symbol.dispose]();
  await large;
}
