import {
  checkOptions,
  type Clock,
  type Context,
  type Future,
  join,
  PENDING,
  type Poll,
  requireWait,
} from "@pendant/futures";
import { checkFlag } from "../arguments.ts";
import { Closing, opening } from "../lifetime.ts";
import { decodeErrors } from "./bus-errors.ts";
import type { CanSocket, Subscription } from "./driver.ts";
import { Endpoint } from "./endpoint.ts";
import { encodeFilters, encodeFrame } from "./frames.ts";
import { Inflow } from "./inflow.ts";
import { Link } from "./link.ts";
import type { CanBus, CanBusError, CanFrame, CanFrameInit, CanOptions } from "./types.ts";

/** Opens a raw socket, whose frames `decode` turns into items. It leaves nothing open if it throws. */
export type OpenSocket = <T>(
  subscription: Subscription,
  decode: (frames: CanFrame[]) => T[],
  clock: Clock,
) => CanSocket<T>;

/** Opens a real or a simulated bus. */
export function openBus(options: CanOptions | undefined, open: OpenSocket): Future<CanBus> {
  checkOptions(options, ["filters", "echo"], "openCan");
  const filters = encodeFilters(options?.filters);
  const echo = checkFlag(options?.echo, "echo");
  return opening((clock) => {
    // Errors have a socket of their own, so that a flood of them cannot crowd out a frame.
    const errors = open(
      { filters: [], echo: false, errors: true },
      (frames) => frames.flatMap(decodeErrors),
      clock,
    );
    try {
      return new Bus(open({ filters, echo, errors: false }, (frames) => frames, clock), errors);
    } catch (error) {
      errors.close().drop();
      throw error;
    }
  });
}

class Bus extends Endpoint<CanFrame> implements CanBus {
  private readonly errorSocket: CanSocket<CanBusError>;
  private readonly reports: Inflow<CanBusError>;

  constructor(frames: CanSocket<CanFrame>, errors: CanSocket<CanBusError>) {
    super(new Link(frames), "a frame");
    this.errorSocket = errors;
    this.reports = new Inflow(new Link(errors), "a bus error");
  }

  send(frame: CanFrameInit): Future<void> {
    return requireWait(this.link.sends.take(this.pollSend, encodeFrame(frame)), "A send on CAN");
  }

  trySend(frame: CanFrameInit): boolean {
    const bytes = encodeFrame(frame);
    this.link.checkUp("send on");
    return this.link.sends.waiters.isEmpty && this.link.tryWrite(bytes);
  }

  frames(): Inflow<CanFrame> {
    return this.inflow;
  }

  errors(): Inflow<CanBusError> {
    return this.reports;
  }

  override close(): Future<void> {
    const [frames, errors] = [this.link.socket.close(), this.errorSocket.close()];
    return new Closing(() => join(frames, errors));
  }

  private readonly pollSend = (cx: Context, bytes: Uint8Array): Poll<void> => {
    if (this.link.tryWrite(bytes)) return;
    this.link.waitForRoom(cx);
    return PENDING;
  };
}
