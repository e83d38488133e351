import type { Context } from "@pendant/futures";
import { check, closedError, type DeviceError, type ErrnoTable, systemError } from "../errors.ts";
import { Backoff } from "../sys/backoff.ts";
import { ERRNO } from "../sys/errno.ts";
import { Turns } from "../turns.ts";
import type { CanSocket } from "./driver.ts";

const LOSSES: number[] = [ERRNO.ENETDOWN, ERRNO.ENODEV, ERRNO.ENXIO];

/** The errors of the interface `name`, each with the command that mends it. */
function interfaceErrors(name: string): ErrnoTable {
  const bringUp =
    `\`ip link set ${name} up\`, after \`ip link set ${name} type can bitrate RATE\` ` +
    "if it has no bit rate yet.";
  const removed = [
    "disconnected",
    `the interface has been removed. Once it is back, run ${bringUp}`,
  ] as const;
  return {
    ENETDOWN: ["disconnected", `the interface is down. Run ${bringUp}`],
    ENODEV: removed,
    ENXIO: removed,
    EINVAL: [
      "unsupported",
      "the interface is not set up for CAN FD. While it is down, run " +
      `\`ip link set ${name} type can bitrate RATE dbitrate RATE fd on\`.`,
    ],
  };
}

/** The errors of an open, where the kernel gives ENODEV for an interface of another kind too. */
export function openErrors(name: string): ErrnoTable {
  const noModule = [
    "unsupported",
    "this kernel lacks the protocol. Run `modprobe can-raw` or `modprobe can-isotp`.",
  ] as const;
  return {
    ...interfaceErrors(name),
    ENODEV: ["not-found", "there is no such CAN interface. `ip link show type can` lists them."],
    EAFNOSUPPORT: noModule,
    EPROTONOSUPPORT: noModule,
  };
}

/** A socket, with what its receives and sends share: the loss of the interface, which is for good. */
export class Link<T> {
  readonly socket: CanSocket<T>;
  readonly sends: Turns;
  private readonly errors: ErrnoTable;
  private readonly backoff = new Backoff();
  /** The `-errno` of the loss, or 0. */
  private loss = 0;
  /** What the last `tryWrite` gave. */
  private written = 0;

  constructor(socket: CanSocket<T>, errors?: ErrnoTable) {
    this.socket = socket;
    this.errors = { ...interfaceErrors(socket.path), ...errors };
    this.sends = new Turns(`room to send on ${socket.path}`, () => {
      socket.writable.cancel();
      this.backoff.cancel();
    });
  }

  /** Whether it is neither closed nor lost. */
  get isUp(): boolean {
    return this.loss === 0 && !this.socket.isClosed;
  }

  /** Throws if it is closed. */
  checkOpen(operation: string): void {
    if (this.socket.isClosed) throw closedError(operation, this.socket.path);
  }

  /** Throws if it is closed or lost. */
  checkUp(operation: string): void {
    this.checkOpen(operation);
    if (this.loss !== 0) throw this.error(this.loss, operation);
  }

  error(result: number, operation: string): DeviceError {
    return systemError(result, operation, this.socket.path, this.errors);
  }

  /** Says whether `result` means that the interface is lost, and if so tells both directions. */
  noteLoss(result: number): boolean {
    if (!LOSSES.includes(-result)) return false;
    this.loss = result;
    this.socket.readable.wake();
    this.socket.writable.wake();
    return true;
  }

  /** Gives false if there is no room, which `waitForRoom` then waits for. */
  tryWrite(bytes: Uint8Array): boolean {
    this.checkUp("send on");
    const result = this.written = this.socket.write(bytes);
    if (result >= 0) return true;
    if (result === -ERRNO.EAGAIN || result === -ERRNO.ENOBUFS) return false;
    this.noteLoss(result);
    throw this.error(result, "send on");
  }

  waitForRoom(cx: Context): void {
    const wakeup = this.written === -ERRNO.ENOBUFS ? this.backoff : this.socket.writable;
    wakeup.wait(cx, this.sends.reason);
  }

  countLost(): number {
    const operation = "count the losses of";
    this.checkOpen(operation);
    return check(this.socket.countLost(), operation, this.socket.path);
  }
}
