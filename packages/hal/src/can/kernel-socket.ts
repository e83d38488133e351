import { check, type ErrnoTable } from "../errors.ts";
import { ERRNO } from "../sys/errno.ts";
import { PolledFile } from "../sys/polled-file.ts";
import type { SocketCalls } from "../sys/sockets.ts";
import { Struct } from "../sys/struct.ts";
import { loadSys } from "../sys/sys.ts";
import * as abi from "./abi.ts";
import type { CanSocket } from "./driver.ts";
import { openErrors } from "./link.ts";

const { ifreq, sockaddr_can, SOL_SOCKET } = abi;

// Taken now, since a test runner's fake timers may stop the global one.
const { performance } = globalThis;

/** Room for a stalled event loop. The kernel cuts it down to the sysctl `net.core.rmem_max`. */
const RECEIVE_BUFFER = 4 << 20;
/** How long the answer to whether the controller is on the bus is trusted. */
const CARRIER_MS = 1;

/** A socket option: its level, its name and its value, where a number is an `int`. */
export type SocketOption = readonly [number, number, number | Uint8Array];

/** What kind of socket to make. */
export interface SocketPlan {
  readonly type: number;
  readonly protocol: number;
  readonly options: readonly SocketOption[];
  /** A `sockaddr_can` with whatever the protocol needs, apart from the interface. */
  readonly address?: Struct;
}

/** A socket of the CAN family, on one interface. */
export abstract class KernelSocket<T> extends PolledFile implements CanSocket<T> {
  protected readonly calls: SocketCalls;
  private readonly request = new Struct(ifreq.sizeof);
  private hasCarrierUntil = 0;

  /** @throws {DeviceError} if the interface is missing or down. It then leaves nothing open. */
  constructor(path: string, plan: SocketPlan) {
    const sys = loadSys(path);
    const calls = sys.sockets();
    const errors = openErrors(path);
    const fd = check(calls.socket(abi.AF_CAN, plan.type, plan.protocol), "open", path, errors);
    super({ sys, path, fd });
    this.calls = calls;
    try {
      this.bind(plan, errors);
    } catch (error) {
      this.close().drop();
      throw error;
    }
  }

  abstract take(): T[] | number;

  write(bytes: Uint8Array): number {
    return this.isBusOff() ? -ERRNO.ENOBUFS : this.transmit(bytes);
  }

  countLost(): number {
    const counters = new Struct(4 * (abi.SK_MEMINFO_DROPS + 1));
    return this.calls.getOption(this.fd, SOL_SOCKET, abi.SO_MEMINFO, counters.bytes) ||
      counters.u32(4 * abi.SK_MEMINFO_DROPS);
  }

  protected abstract transmit(bytes: Uint8Array): number;

  /** Takes the failure that the next call would be told of. Gives `-errno`, or 0. */
  protected takeFailure(): number {
    const errno = new Struct();
    return this.calls.getOption(this.fd, SOL_SOCKET, abi.SO_ERROR, errno.bytes) || 0 - errno.u32();
  }

  private bind(plan: SocketPlan, errors: ErrnoTable): void {
    const { sys, calls, fd, path, request } = this;
    const { address = new Struct(sockaddr_can.sizeof) } = plan;
    const must = (result: number): number => check(result, "open", path, errors);
    request.bytes.set(new TextEncoder().encode(path), ifreq.ifr_name);
    must(sys.ioctl(fd, abi.SIOCGIFINDEX, request.bytes));
    const options: SocketOption[] = [[SOL_SOCKET, abi.SO_RCVBUF, RECEIVE_BUFFER], ...plan.options];
    for (const [level, name, value] of options) {
      const bytes = typeof value === "number" ? new Struct().setU32(0, value).bytes : value;
      must(calls.setOption(fd, level, name, bytes));
    }
    address.setU16(sockaddr_can.can_family, abi.AF_CAN);
    address.setU32(sockaddr_can.can_ifindex, request.u32(ifreq.ifr_ifindex));
    // An interface that is down can be bound to, and fails the next call.
    must(calls.bind(fd, address.bytes) || this.takeFailure());
  }

  /** An interface with no carrier reports every write as a success, and throws the frame away. */
  private isBusOff(): boolean {
    const now = performance.now();
    if (now < this.hasCarrierUntil) return false;
    if (this.sys.ioctl(this.fd, abi.SIOCGIFFLAGS, this.request.bytes) < 0) return false;
    const flags = this.request.u32(ifreq.ifr_flags);
    if ((flags & (abi.IFF_UP | abi.IFF_RUNNING)) === abi.IFF_UP) return true;
    this.hasCarrierUntil = now + CARRIER_MS;
    return false;
  }
}
