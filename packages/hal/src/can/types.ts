import type { EMPTY, Future, Sequence } from "@pendant/futures";
import type { BytesLike } from "../arguments.ts";
import type { Closable } from "../lifetime.ts";

/** A frame to send. A `CanFrame` that was received can be sent as it is. */
export interface CanFrameInit {
  /** Up to 0x7ff, or to 0x1fffffff if `extended`. */
  readonly id: number;
  /** Up to 8 bytes. An FD frame may also have 12, 16, 20, 24, 32, 48 or 64. None by default. */
  readonly data?: BytesLike;
  /** Whether the id has 29 bits, and not 11. */
  readonly extended?: boolean;
  /** Whether it asks another node for data, and so has none. */
  readonly remote?: boolean;
  /** How many bytes a remote frame asks for, up to 8. For any other it is 0. */
  readonly requestedLength?: number;
  /** Whether it is a CAN FD frame. */
  readonly fd?: boolean;
  /** Whether an FD frame's data goes at the interface's faster rate. */
  readonly bitRateSwitch?: boolean;
}

/** A frame that was received. */
export interface CanFrame extends Required<CanFrameInit> {
  /** Its bytes, which are the receiver's to keep. */
  readonly data: Uint8Array<ArrayBuffer>;
  /** When the kernel received it, in milliseconds with a fraction, on the clock of `Date.now()`. */
  readonly timestamp: number;
  /** How many frames the kernel dropped just before it, because they were not read in time. */
  readonly lost: number;
  /** Whether it was sent through this very `CanBus`. See the option `echo`. */
  readonly echo: boolean;
}

/** Passes the frames whose id equals `id` in every bit of `mask`. */
export interface CanFilter {
  /** The id to compare with. */
  readonly id: number;
  /** Every bit by default. */
  readonly mask?: number;
  /** Whether it passes frames with 29-bit ids, and not those with 11. */
  readonly extended?: boolean;
}

/** How `openCan` opens an interface. */
export interface CanOptions {
  /** Only a frame that passes one of these is received, so an empty list passes none. Up to 512. */
  readonly filters?: readonly CanFilter[];
  /** Receives its own frames too. Most drivers give each one once it has been acknowledged. */
  readonly echo?: boolean;
}

/**
 * What a controller reports.
 *
 * - `bus-off`: it has left the bus after too many errors, until it is `restarted`.
 * - `warning`, `passive`: its error counters have reached 96, or 128. `active`: they are low again.
 * - `overflow`: the controller itself has dropped frames, and does not say how many.
 * - `no-acknowledge`: no other node answered a frame.
 * - `transceiver`: a wire is open or shorted. `protocol`: a frame was damaged on the wire.
 * - `lost-arbitration`, `send-timeout`: a frame had to give way, or never got out.
 * - `other`: anything else.
 */
export type CanBusErrorKind =
  | "bus-off"
  | "restarted"
  | "passive"
  | "warning"
  | "active"
  | "overflow"
  | "no-acknowledge"
  | "transceiver"
  | "protocol"
  | "lost-arbitration"
  | "send-timeout"
  | "other";

/**
 * One report of a controller. It is a value, and is never thrown. Most drivers report single
 * damaged frames only if the interface has `berr-reporting on`.
 */
export interface CanBusError {
  /** What happened. */
  readonly kind: CanBusErrorKind;
  /** The controller's error counters, if its driver gave them. */
  readonly counters: { readonly transmit: number; readonly receive: number } | undefined;
  /** The eight bytes of detail that `linux/can/error.h` describes. */
  readonly data: Uint8Array<ArrayBuffer>;
  /** As that of a frame. */
  readonly timestamp: number;
  /** How many reports the kernel dropped just before it. */
  readonly lost: number;
}

/**
 * Items from a CAN interface, which never end. Tasks that wait get them in turn. Once the interface
 * is down or removed, what had arrived is given, and then a `DeviceError` of kind `disconnected`.
 */
export interface CanSequence<T> extends Sequence<T> {
  /** Waits for the next item. Cancel safety: a dropped receive has taken nothing. */
  receive(): Future<T>;
  /** Like `receive`, but gives `EMPTY` instead of waiting. */
  tryReceive(): T | typeof EMPTY;
  /**
   * Waits for an item, and gives those that have arrived, up to `max`: 64 by default.
   *
   * Cancel safety: a dropped receive has taken nothing.
   */
  receiveMany(max?: number): Future<T[]>;
}

/** One program's place on a CAN bus, and the sequence of the frames that it receives. */
export interface CanBus extends Omit<CanSequence<CanFrame>, "close">, Closable {
  /** The interface's name. */
  readonly name: string;
  /**
   * Waits until the interface's queue has taken the frame, behind any send that is waiting already.
   * It also waits while the controller is bus-off.
   *
   * The kernel wakes a sender when its own frames have left. Where other sockets have filled the
   * queue it gives no such sign, so the send tries again after pauses that grow from 1 to 32 ms.
   *
   * Cancel safety: a dropped send has sent nothing.
   * @throws {UsageError} if CAN cannot carry the frame.
   * @throws {DeviceError} of kind `disconnected`, or `unsupported` for FD on a classic interface.
   */
  send(frame: CanFrameInit): Future<void>;
  /** Like `send`, but gives false instead of waiting. */
  trySend(frame: CanFrameInit): boolean;
  /** The same frames, as a sequence that `merge` and `mapSequence` leave open when they end. */
  frames(): CanSequence<CanFrame>;
  /** What the controller has reported since the open. Filters do not apply to it. */
  errors(): CanSequence<CanBusError>;
  /** How many frames the kernel has dropped since the open, whether or not one has followed them. */
  countLost(): number;
}

/** The two ends of an ISO-TP connection, and how its frames look. */
export interface IsoTpOptions {
  /** The id of the frames that this end sends. */
  readonly sendId: number;
  /** The id of the peer's frames. */
  readonly receiveId: number;
  /** Whether both ids have 29 bits, and not 11. */
  readonly extended?: boolean;
  /** The byte that fills up short frames, or false for none. 0xcc by default, as many ECUs need it. */
  readonly padding?: number | false;
  /** How many frames the peer may send before it waits for this end. By default 0, for no limit. */
  readonly blockSize?: number;
  /** The milliseconds that the peer must leave between frames: 0 to 127, or 0.1 to 0.9. */
  readonly separationTime?: number;
  /** For extended or mixed addressing: the byte that starts each frame, in each direction. */
  readonly address?: { readonly send: number; readonly receive: number };
  /** Whether to use CAN FD frames of up to 64 bytes. */
  readonly fd?: boolean;
  /** Whether their data goes at the interface's faster rate. */
  readonly bitRateSwitch?: boolean;
}

/**
 * An ISO-TP connection, and the sequence of the messages that it receives. A message that breaks off
 * fails one receive with a `DeviceError` of kind `timeout` or `io`, and the next one works.
 */
export interface IsoTpSocket extends Omit<CanSequence<Uint8Array<ArrayBuffer>>, "close">, Closable {
  /** The interface's name. */
  readonly name: string;
  /**
   * Waits until the whole message has been sent, behind any send that is waiting already.
   *
   * Linux 6.12 allows 8,300 bytes in a message, unless its module is given another `max_pdu_size`.
   *
   * A close waits for the rest of a message whose send was dropped. If that transfer fails, the
   * next send or the close prints the error, provided that it has come by then.
   *
   * Cancel safety: a send that is dropped before its first frame has sent nothing. After that, the
   * kernel sends the rest.
   * @throws {DeviceError} of kind `timeout` if the peer does not answer a message of several frames.
   */
  send(message: BytesLike): Future<void>;
  /** How many whole messages the kernel has dropped, because they were not read in time. */
  countLost(): number;
}
