import { Struct } from "../sys/struct.ts";
import type { Sys } from "../sys/sys.ts";
import * as abi from "./abi.ts";
import type { Subscription } from "./driver.ts";
import { decodeFrame } from "./frames.ts";
import { KernelSocket } from "./kernel-socket.ts";
import type { CanFrame } from "./types.ts";

const { can_filter, cmsghdr, iovec, mmsghdr, SOL_CAN_RAW, SOL_SOCKET, timespec } = abi;

/** The most frames that one system call fetches. */
const BATCH = 64;
/** A time stamp, and a count of drops padded to eight bytes. */
const CONTROL_SIZE = 2 * cmsghdr.sizeof + timespec.sizeof + 8;
/** The headers come first. Then each frame has a slot, with these parts. */
const [FRAME, CONTROL, VECTOR] = [0, abi.CANFD_MTU, abi.CANFD_MTU + CONTROL_SIZE];
const SLOT_SIZE = VECTOR + iovec.sizeof;
const SLOTS = BATCH * mmsghdr.sizeof;
/** After the slots comes the frame that is being sent. */
const OUTGOING = SLOTS + BATCH * SLOT_SIZE;

/** What the kernel reads and writes, and the addresses of its two parts. */
interface Exchange {
  readonly memory: Struct;
  readonly headers: bigint;
  readonly outgoing: bigint;
}

/** Every socket shares it, since each call's bytes are used at once. */
let exchange: Exchange | undefined;

/** A `CAN_RAW` socket. */
export class RawSocket<T> extends KernelSocket<T> {
  isEmptied = false;
  private readonly decode: (frames: CanFrame[]) => T[];
  /** The kernel's count of drops, as of the last frame. It has 32 bits. */
  private drops = 0;

  constructor(name: string, wanted: Subscription, decode: (frames: CanFrame[]) => T[]) {
    const filters = new Struct(wanted.filters.length * can_filter.sizeof);
    wanted.filters.forEach(({ id, mask }, index) => {
      const at = index * can_filter.sizeof;
      filters.setU32(at + can_filter.can_id, id).setU32(at + can_filter.can_mask, mask);
    });
    super(name, {
      type: abi.SOCK_RAW,
      protocol: abi.CAN_RAW,
      options: [
        [SOL_CAN_RAW, abi.CAN_RAW_FILTER, filters.bytes],
        [SOL_CAN_RAW, abi.CAN_RAW_ERR_FILTER, wanted.errors ? abi.CAN_ERR_MASK : 0],
        [SOL_CAN_RAW, abi.CAN_RAW_RECV_OWN_MSGS, Number(wanted.echo)],
        [SOL_CAN_RAW, abi.CAN_RAW_FD_FRAMES, 1],
        [SOL_SOCKET, abi.SO_TIMESTAMPNS, 1],
        [SOL_SOCKET, abi.SO_RXQ_OVFL, 1],
        // The smallest buffer fills before the interface's queue does, and epoll tells of its room.
        [SOL_SOCKET, abi.SO_SNDBUF, 0],
      ],
    });
    this.decode = decode;
  }

  take(): T[] | number {
    const { memory, headers } = exchange ??= layOut(this.sys);
    const count = this.calls.receiveMany(this.fd, headers, BATCH);
    this.isEmptied = count < BATCH;
    if (count < 0) return count;
    const frames: CanFrame[] = [];
    for (let index = 0; index < count; index++) frames.push(this.frameAt(memory, index));
    return this.decode(frames);
  }

  protected transmit(bytes: Uint8Array): number {
    const { memory, outgoing } = exchange ??= layOut(this.sys);
    memory.bytes.set(bytes, OUTGOING);
    return this.calls.send(this.fd, outgoing, bytes.length);
  }

  private frameAt(memory: Struct, index: number): CanFrame {
    const header = index * mmsghdr.sizeof;
    const slot = SLOTS + index * SLOT_SIZE;
    const controlLength = header + mmsghdr["msg_hdr.msg_controllen"];
    const end = slot + CONTROL + memory.u32(controlLength);
    memory.setU32(controlLength, CONTROL_SIZE);
    let timestamp = 0;
    let drops = this.drops;
    for (let at = slot + CONTROL; at < end; at += memory.u32(at + cmsghdr.cmsg_len) + 7 & ~7) {
      const type = memory.u32(at + cmsghdr.cmsg_type);
      const value = at + cmsghdr.sizeof;
      if (type === abi.SO_RXQ_OVFL) drops = memory.u32(value);
      else if (type === abi.SO_TIMESTAMPNS) {
        const seconds = memory.u32(value + timespec.tv_sec);
        timestamp = seconds * 1e3 + memory.u32(value + timespec.tv_nsec) / 1e6;
      }
    }
    const lost = drops - this.drops >>> 0;
    this.drops = drops;
    const size = memory.u32(header + mmsghdr.msg_len);
    const isEcho = (memory.u32(header + mmsghdr["msg_hdr.msg_flags"]) & abi.MSG_CONFIRM) !== 0;
    return decodeFrame(memory.bytes, slot + FRAME, size, timestamp, lost, isEcho);
  }
}

function layOut(sys: Sys): Exchange {
  const memory = new Struct(OUTGOING + abi.CANFD_MTU);
  const base = sys.addressOf(memory.bytes);
  const point = (at: number, to: number): void => memory.setU64(at, base + BigInt(to));
  for (let index = 0; index < BATCH; index++) {
    const header = index * mmsghdr.sizeof;
    const slot = SLOTS + index * SLOT_SIZE;
    point(slot + VECTOR + iovec.iov_base, slot + FRAME);
    point(header + mmsghdr["msg_hdr.msg_iov"], slot + VECTOR);
    point(header + mmsghdr["msg_hdr.msg_control"], slot + CONTROL);
    memory.setU32(slot + VECTOR + iovec.iov_len, abi.CANFD_MTU)
      .setU32(header + mmsghdr["msg_hdr.msg_iovlen"], 1)
      .setU32(header + mmsghdr["msg_hdr.msg_controllen"], CONTROL_SIZE);
  }
  return { memory, headers: base, outgoing: base + BigInt(OUTGOING) };
}
