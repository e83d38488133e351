// Runs on the thread that makes a bus's blocking calls.
import "@pendant/task/worker";
import { loadSys } from "../sys/sys.ts";

/** An ioctl whose argument, and everything that it points to, lie in one block of memory. */
export interface Ioctl {
  /** The request number. */
  readonly request: number;
  /** The argument comes first. */
  readonly block: Uint8Array;
  /** Where the block has 64-bit pointers. Each holds its target's offset within the block. */
  readonly pointers: number[];
}

/** What the kernel gave, or `-errno`, and the block as the kernel left it. */
export interface IoctlReply {
  readonly result: number;
  readonly block: Uint8Array;
}

/** Loads the system calls, so that the first transfer is as prompt as the rest. */
export function prepare(path: string): void {
  loadSys(path);
}

/** Makes the call, however long it blocks. */
export function ioctl(path: string, fd: number, call: Ioctl): IoctlReply {
  const sys = loadSys(path);
  // An array with an explicit buffer never moves.
  const block = new Uint8Array(new ArrayBuffer(call.block.length));
  block.set(call.block);
  const view = new DataView(block.buffer);
  const base = sys.addressOf(block);
  for (const at of call.pointers) view.setBigUint64(at, base + view.getBigUint64(at, true), true);
  return { result: sys.ioctl(fd, call.request, block), block };
}
