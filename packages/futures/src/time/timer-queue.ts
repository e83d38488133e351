/** What a `TimerQueue` orders. */
export interface Scheduled {
  /** When it is due, on its clock. */
  deadline: number;
  /** Breaks ties between equal deadlines. The queue writes it. */
  sequence: number;
  /** Its place in the heap. The queue writes it. */
  index: number;
  /** Its neighbours, if it is in the list. The queue writes them. */
  earlier: this | undefined;
  later: this | undefined;
}

/** The `index` of a timer that is in the list. */
const LISTED = 2 ** 30 - 1;

function isBefore(a: Scheduled, b: Scheduled): boolean {
  return a.deadline < b.deadline || (a.deadline === b.deadline && a.sequence < b.sequence);
}

/**
 * Timers by deadline, of which any can leave. Those of one duration come in order, and go in a list
 * at constant cost. The rest go in a binary heap, whose members know their place.
 */
export class TimerQueue<T extends Scheduled> {
  size = 0;
  private head: T | undefined = undefined;
  private tail: T | undefined = undefined;
  private readonly heap: T[] = [];
  private added = 0;

  get first(): T | undefined {
    const { head, heap } = this;
    return heap.length === 0 || head !== undefined && isBefore(head, heap[0]) ? head : heap[0];
  }

  add(timer: T): void {
    if (this.size++ === 0) this.added = 0;
    timer.sequence = this.added++;
    // Otherwise one distant deadline would keep every other timer out of the list.
    if (this.tail !== undefined && timer.deadline < this.tail.deadline) {
      this.addToHeap(this.unlist(this.tail));
    }
    const { tail } = this;
    if (tail === undefined) this.head = timer;
    else if (timer.deadline < tail.deadline) return this.addToHeap(timer);
    else tail.later = timer;
    timer.earlier = tail;
    timer.index = LISTED;
    this.tail = timer;
  }

  remove(timer: T): void {
    this.size--;
    if (timer.index === LISTED) return void this.unlist(timer);
    const last = this.heap.pop()!;
    if (last !== timer) this.settle(last, timer.index);
  }

  private unlist(timer: T): T {
    const { earlier, later } = timer;
    if (earlier === undefined) this.head = later;
    else earlier.later = later;
    if (later === undefined) this.tail = earlier;
    else later.earlier = earlier;
    timer.earlier = timer.later = undefined;
    return timer;
  }

  private addToHeap(timer: T): void {
    this.settle(timer, this.heap.push(timer) - 1);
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
