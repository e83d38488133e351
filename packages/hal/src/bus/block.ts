import type { Ioctl } from "./ioctl-jobs.ts";

/** Memory for a kernel struct. Both supported architectures are little-endian. */
export class Block {
  /** The memory itself. */
  readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly pointers: number[] = [];

  /** Makes `size` bytes of zeros. */
  constructor(size: number) {
    this.view = new DataView(new ArrayBuffer(size));
    this.bytes = new Uint8Array(this.view.buffer);
  }

  /** Reads a `__u32`. */
  u32(at: number): number {
    return this.view.getUint32(at, true);
  }

  /** Reads a `__u64`. */
  u64(at: number): bigint {
    return this.view.getBigUint64(at, true);
  }

  /** Reads a string that ends at a NUL, or after `size` bytes. */
  text(at: number, size: number): string {
    return new TextDecoder().decode(this.bytes.subarray(at, at + size)).split("\0", 1)[0];
  }

  /** Writes a `__u16`. */
  setU16(at: number, value: number): void {
    this.view.setUint16(at, value, true);
  }

  /** Writes a `__u32`. */
  setU32(at: number, value: number): void {
    this.view.setUint32(at, value, true);
  }

  /** Writes a `__u64`. */
  setU64(at: number, value: bigint): void {
    this.view.setBigUint64(at, value, true);
  }

  /** Writes a pointer to another part of the block. Only `toIoctl` can make use of it. */
  setPointer(at: number, target: number): void {
    this.setU32(at, target);
    this.pointers.push(at);
  }

  /** The call that passes this block, in a form that can go to another thread. */
  toIoctl(request: number): Ioctl {
    return { request, block: this.bytes, pointers: this.pointers };
  }
}
