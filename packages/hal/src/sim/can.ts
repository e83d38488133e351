import {
  CallbackContext,
  checkChoice,
  checkInteger,
  checkOptions,
  type Clock,
  type Future,
  systemClock,
  Timer,
} from "@pendant/futures";
import { checkFlag } from "../arguments.ts";
import * as abi from "../can/abi.ts";
import { openBus } from "../can/bus.ts";
import { SIGNS, STATUS } from "../can/bus-errors.ts";
import { idAt } from "../can/frames.ts";
import type { CanBus, CanBusErrorKind, CanOptions } from "../can/types.ts";
import { ERRNO } from "../sys/errno.ts";
import { Struct } from "../sys/struct.ts";
import { type Node, SimulatedSocket, type Wire } from "./can-socket.ts";
import { Pluggable } from "./pluggable.ts";

/** The length of a real interface's queue. */
const QUEUE_LENGTH = 10;
/** The bits of a classic frame besides its data, with the gap after it, and without stuffing. */
const [STANDARD_BITS, EXTENDED_BITS] = [47, 67];
const KINDS = Object.keys(SIGNS) as (keyof typeof SIGNS)[];

/** What a simulated CAN bus is like. */
export interface SimulatedCanOptions {
  /** Bits per second. 250,000 by default. */
  readonly bitRate?: number;
  /** Whether it carries CAN FD frames. */
  readonly fd?: boolean;
}

/**
 * A CAN bus in memory. Each `open` is a node on it, so a test plays the other devices through the
 * same interface as the code under test. Frames take their time on the clock of the last to open it.
 *
 * The bus has a queue of ten frames. A node holds 512 unread frames, and counts those that it
 * loses. Frames go in the order in which they were sent, with no bit stuffing, and an FD frame is
 * timed as a classic one of its length.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedCan } from "@pendant/hal/sim";
 *
 * const bus = new SimulatedCan();
 * await using sensor = await bus.open();
 * await using display = await bus.open();
 * await sensor.send({ id: 0x181, data: [21] });
 * assert.equal((await display.receive()).data[0], 21);
 * ```
 */
export class SimulatedCan extends Pluggable {
  private readonly bitRate: number;
  private readonly isFd: boolean;
  private readonly nodes = new Set<Node>();
  /** The first is on the wire. */
  private readonly queue: { bytes: Uint8Array; from: Node }[] = [];
  private readonly cx = new CallbackContext(this.path, () => this.deliver());
  private readonly wire: Wire = {
    path: this.path,
    write: (bytes, from) => this.write(bytes, from),
    leave: (node) => this.nodes.delete(node),
  };
  private clock: Clock = systemClock;
  private timer: Timer | undefined = undefined;
  private isBusOff = false;

  /** Makes a bus with no nodes. */
  constructor(options?: SimulatedCanOptions) {
    super("simulated-can");
    checkOptions(options, ["bitRate", "fd"], "SimulatedCan");
    this.bitRate = checkInteger(options?.bitRate ?? 250_000, "bitRate", 1);
    this.isFd = checkFlag(options?.fd, "fd");
  }

  /** Opens it, as `openCan` opens a real one. Cancel safety: a dropped open has no effect. */
  open(options?: CanOptions): Future<CanBus> {
    return openBus(options, (subscription, decode, clock) => {
      this.connect();
      this.clock = clock;
      const socket = new SimulatedSocket(this.wire, subscription, decode);
      this.nodes.add(socket);
      return socket;
    });
  }

  /**
   * Gives every node a bus error. `"bus-off"` also throws away the frames in the queue, and holds up
   * sends until `"restarted"`.
   */
  report(kind: Exclude<CanBusErrorKind, "other">): void {
    const [group, status = 0] = SIGNS[checkChoice(kind, "A bus error", KINDS)];
    const { bytes } = new Struct(abi.CAN_MTU)
      .setU32(abi.canfd_frame.can_id, abi.CAN_ERR_FLAG | group);
    bytes[abi.canfd_frame.len] = abi.CAN_MAX_DLEN;
    bytes[abi.canfd_frame.data + STATUS] = status;
    if (kind === "bus-off") this.purge();
    if (kind === "bus-off" || kind === "restarted") this.isBusOff = kind === "bus-off";
    this.broadcast(bytes, this.clock.now());
  }

  override unplug(): void {
    super.unplug();
    this.purge();
    this.isBusOff = false;
    for (const node of this.nodes) node.fail(-ERRNO.ENODEV);
  }

  private write(bytes: Uint8Array, from: Node): number {
    if (bytes.length === abi.CANFD_MTU && !this.isFd) return -ERRNO.EINVAL;
    if (this.isBusOff || this.queue.length === QUEUE_LENGTH) return -ERRNO.EAGAIN;
    if (this.queue.push({ bytes, from }) === 1) this.transmit(this.clock.now());
    return bytes.length;
  }

  private transmit(start: number): void {
    const [{ bytes }] = this.queue;
    const id = idAt(bytes, 0);
    const length = id & abi.CAN_RTR_FLAG ? 0 : bytes[abi.canfd_frame.len];
    const bits = (id & abi.CAN_EFF_FLAG ? EXTENDED_BITS : STANDARD_BITS) + 8 * length;
    this.timer = Timer.at(this.clock, start + 1000 * bits / this.bitRate);
    if (this.timer.expired(this.cx, "a frame to cross")) this.deliver();
  }

  private deliver(): void {
    const { bytes, from } = this.queue.shift()!;
    const { deadline } = this.timer!;
    this.broadcast(bytes, deadline, from);
    if (this.queue.length > 0) this.transmit(deadline);
  }

  private broadcast(bytes: Uint8Array, timestamp: number, from?: Node): void {
    for (const node of this.nodes) {
      node.hear(bytes, timestamp, node === from);
      node.writable.wake();
    }
  }

  private purge(): void {
    this.timer?.cancel();
    this.queue.length = 0;
  }
}
