/** Estimates how many bytes are still to leave a UART whose queue cannot be seen. */
export class WireTime {
  private endsAt = 0;

  /** Notes that `count` more bytes are on their way. `byteTime` is in milliseconds. */
  add(count: number, byteTime: number): void {
    this.endsAt = Math.max(this.endsAt, performance.now()) + count * byteTime;
  }

  /** Notes that at most `count` bytes can be left. */
  limitTo(count: number, byteTime: number): void {
    this.endsAt = Math.min(this.endsAt, performance.now() + count * byteTime);
  }

  get msLeft(): number {
    return Math.max(0, this.endsAt - performance.now());
  }

  bytesLeft(byteTime: number): number {
    return Math.ceil(this.msLeft / byteTime);
  }
}
