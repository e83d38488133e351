/** What a `TimerQueue` orders. */
export interface Scheduled {
  /** When it is due, on its clock. */
  deadline: number;
  /** Breaks ties between equal deadlines. The queue writes it. */
  sequence: number;
  /** Its place in the heap. The queue writes it. */
  index: number;
}

function isBefore(a: Scheduled, b: Scheduled): boolean {
  return a.deadline < b.deadline || (a.deadline === b.deadline && a.sequence < b.sequence);
}

/** A binary heap whose members know their place, so that any one leaves in O(log n). */
export class TimerQueue<T extends Scheduled> {
  private readonly heap: T[] = [];
  private added = 0;

  get size(): number {
    return this.heap.length;
  }

  get first(): T | undefined {
    return this.heap.length === 0 ? undefined : this.heap[0];
  }

  add(timer: T): void {
    if (this.heap.length === 0) this.added = 0;
    timer.sequence = this.added++;
    this.settle(timer, this.heap.push(timer) - 1);
  }

  remove(timer: T): void {
    const last = this.heap.pop()!;
    if (last !== timer) this.settle(last, timer.index);
  }

  /** Moves the gap at `index` up or down until `timer` belongs in it. */
  private settle(timer: T, index: number): void {
    const heap = this.heap;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (!isBefore(timer, heap[parent])) break;
      (heap[index] = heap[parent]).index = index;
      index = parent;
    }
    for (let child = 2 * index + 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
      if (!isBefore(heap[child], timer)) break;
      (heap[index] = heap[child]).index = index;
      index = child;
    }
    (heap[index] = timer).index = index;
  }
}
