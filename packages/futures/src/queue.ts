/** A queue with more slots than this gives them back when it empties. */
const LARGEST_KEPT = 4096;

/** A first-in, first-out ring buffer. It grows as it fills, and keeps no item that has left it. */
export class Queue<T> {
  /** How many items it holds. */
  declare size: number;
  declare private head: number;
  /** Its length is a power of two. */
  declare private slots: (T | undefined)[];

  /** Makes an empty queue. */
  constructor() {
    this.size = 0;
    this.head = 0;
    this.slots = smallest();
  }

  /** Adds an item at the back. */
  push(item: T): void {
    if (this.size === this.slots.length) this.grow();
    const slots = this.slots;
    slots[(this.head + this.size++) & (slots.length - 1)] = item;
  }

  /** Adds an item at the front. */
  unshift(item: T): void {
    if (this.size === this.slots.length) this.grow();
    this.slots[this.head = (this.head - 1) & (this.slots.length - 1)] = item;
    this.size++;
  }

  /** Takes the oldest item. There must be one. */
  shift(): T {
    const { slots, head } = this;
    const item = slots[head] as T;
    slots[head] = undefined;
    this.head = (head + 1) & (slots.length - 1);
    if (--this.size === 0 && slots.length > LARGEST_KEPT) this.adopt(smallest());
    return item;
  }

  /** Takes the item at `index`, whose place the oldest then takes. */
  takeAt(index: number): T {
    const item = this.at(index);
    this.slots[(this.head + index) & (this.slots.length - 1)] = this.at(0);
    this.shift();
    return item;
  }

  /** The item that has `index` older ones ahead of it. */
  at(index: number): T {
    return this.slots[(this.head + index) & (this.slots.length - 1)] as T;
  }

  private grow(): void {
    const slots = new Array<T | undefined>(this.size * 2).fill(undefined);
    for (let i = 0; i < this.size; i++) slots[i] = this.at(i);
    this.adopt(slots);
  }

  private adopt(slots: (T | undefined)[]): void {
    this.slots = slots;
    this.head = 0;
  }
}

function smallest(): undefined[] {
  return [undefined, undefined, undefined, undefined];
}
