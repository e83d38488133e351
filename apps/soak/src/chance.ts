/** Seeded random choices. A seed fixes their sequence, though not the timing that consumes it. */
export class Chance {
  private state: number;

  constructor(seed: number) {
    this.state = seed;
  }

  /** A whole number from 0 to `limit - 1`. */
  below(limit: number): number {
    this.state = Math.imul(this.state, 1664525) + 1013904223 >>> 0;
    return Math.floor(this.state / 2 ** 32 * limit);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }
}
