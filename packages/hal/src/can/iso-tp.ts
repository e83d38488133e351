import {
  checkInteger,
  type Context,
  type Future,
  PENDING,
  type Poll,
  reportLateError,
  requireWait,
} from "@pendant/futures";
import { type BytesLike, copyBytes } from "../arguments.ts";
import type { ErrnoTable } from "../errors.ts";
import { POLLOUT } from "../sys/constants.ts";
import { ERRNO } from "../sys/errno.ts";
import { Endpoint } from "./endpoint.ts";
import { KernelSocket } from "./kernel-socket.ts";
import { Link } from "./link.ts";
import type { IsoTpSocket } from "./types.ts";

type Message = Uint8Array<ArrayBuffer>;

/** The most that the kernel can be set to allow. */
const MAX_MESSAGE = 1025 * 1024;

const ERRORS: ErrnoTable = {
  ECOMM: ["timeout", "the peer did not answer. Check that it is on, and the ids."],
  EMSGSIZE: ["io", "the peer has no room for so long a message."],
  ETIMEDOUT: ["timeout", "the peer stopped in the middle of a message."],
  EILSEQ: ["io", "a frame of a message was lost. Set a blockSize or a separationTime."],
  EBADMSG: ["io", "the peer sent a frame that is not ISO-TP."],
  EINVAL: ["unsupported", "the message is longer than the can-isotp module's max_pdu_size."],
};
const OF_SEND: number[] = [ERRNO.ECOMM, ERRNO.EMSGSIZE, ERRNO.EBADMSG];
const OF_RECEIVE: number[] = [ERRNO.ETIMEDOUT, ERRNO.EILSEQ, ERRNO.EBADMSG];

/** Every socket shares it, since each message is copied out at once. */
let scratch: Message | undefined;

/**
 * A `CAN_ISOTP` socket. The kernel tells of a failed transfer at the next call of either direction,
 * so this sets each failure aside for the direction that it belongs to.
 */
export class TransportSocket extends KernelSocket<Message> {
  /** Whether the outcome of the last write is still to be taken. */
  private isSending = false;
  private sendFailure = 0;
  private receiveFailure = 0;

  take(): Message[] | number {
    while (this.receiveFailure === 0) {
      const result = this.sys.read(this.fd, scratch ??= new Uint8Array(MAX_MESSAGE));
      if (result >= 0) return [scratch.slice(0, result)];
      // The removal of the interface unbinds the socket, after which a read does not tell of it.
      const failure = result === -ERRNO.EADDRNOTAVAIL ? this.takeFailure() : result;
      if (!this.setAside(failure)) return failure || -ERRNO.EAGAIN;
    }
    const failure = this.receiveFailure;
    this.receiveFailure = 0;
    return failure;
  }

  override write(bytes: Uint8Array): number {
    let result: number;
    do result = super.write(bytes); while (this.setAside(result));
    this.isSending = result >= 0;
    return result === -ERRNO.EADDRNOTAVAIL ? -ERRNO.ENODEV : result;
  }

  /** The outcome of the last write, once: 0, `-errno`, or `-EAGAIN` while it is still being sent. */
  takeOutcome(): number {
    if (!this.isSending) return 0;
    // In this order, since the kernel notes a failure before it becomes writable.
    const hasEnded = (this.sys.poll(this.fd, POLLOUT) & POLLOUT) !== 0;
    const failure = this.takeFailure();
    if (failure !== 0 && !this.setAside(failure)) return failure;
    if (!hasEnded) return -ERRNO.EAGAIN;
    const outcome = this.sendFailure;
    this.isSending = false;
    this.sendFailure = 0;
    return outcome;
  }

  protected transmit(bytes: Uint8Array): number {
    return this.sys.write(this.fd, bytes);
  }

  /** Says whether `result` is the failure of a transfer. */
  private setAside(result: number): boolean {
    if (this.isSending && OF_SEND.includes(-result)) {
      this.sendFailure = result;
    } else if (OF_RECEIVE.includes(-result)) {
      this.receiveFailure = result;
      this.readable.wake();
    } else return false;
    return true;
  }
}

/** The one `IsoTpSocket`. */
export class IsoTp extends Endpoint<Message> implements IsoTpSocket {
  private readonly socket: TransportSocket;

  constructor(socket: TransportSocket) {
    super(new Link(socket, ERRORS), "an ISO-TP message");
    this.socket = socket;
  }

  send(message: BytesLike): Future<void> {
    const bytes = copyBytes(message);
    checkInteger(bytes.length, "The length of an ISO-TP message", 1, MAX_MESSAGE);
    const send = this.link.sends.take(this.pollSend, { bytes, hasBegun: false });
    return requireWait(send, "An ISO-TP send");
  }

  override close(): Future<void> {
    const { link, socket } = this;
    const outcome = socket.isClosed ? 0 : socket.takeOutcome();
    if (OF_SEND.includes(-outcome)) reportLateError(link.error(outcome, "send on"));
    return socket.close();
  }

  private readonly pollSend = (
    cx: Context,
    send: { bytes: Uint8Array; hasBegun: boolean },
  ): Poll<void> => {
    const { link, socket } = this;
    for (;;) {
      link.checkUp("send on");
      const outcome = socket.takeOutcome();
      if (outcome === -ERRNO.EAGAIN) {
        socket.writable.wait(cx, `the peer on ${this.name} to take a message`);
        return PENDING;
      }
      if (outcome !== 0) {
        const error = link.error(outcome, "send on");
        if (link.noteLoss(outcome) || send.hasBegun) throw error;
        // It is that of a send that was dropped.
        reportLateError(error);
      }
      if (send.hasBegun) return;
      send.hasBegun = link.tryWrite(send.bytes);
      if (send.hasBegun) continue;
      link.waitForRoom(cx);
      return PENDING;
    }
  };
}
