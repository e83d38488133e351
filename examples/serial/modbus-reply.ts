// Finds a Modbus RTU reply among all that a line carries: noise, and the echo of the request.
// USB adapters break up a frame with gaps of their own, so silence cannot say where one ends.
import { crc16Modbus } from "@pendant/streams/framing";

/** Set in the function code of a refusal. */
export const EXCEPTION = 0x80;
/** A unit, a function code, an exception code and a CRC. No frame is shorter. */
const REFUSAL_LENGTH = 5;

/** A frame that is expected: how it begins, and its whole length. */
export interface Shape {
  readonly head: readonly number[];
  readonly length: number;
}

/**
 * Searches the input from its start. It does not look inside a frame that may still be arriving,
 * since the values of registers can spell a valid frame of their own.
 */
export class ReplyFinder {
  /** Whether something began as the reply should, and failed its CRC. */
  sawBadCrc = false;
  private readonly echo: Shape;
  private readonly reply: Shape;
  private readonly refusal: Shape;
  private readonly input: number[] = [];
  private at = 0;
  private echoAt: number | undefined = undefined;

  /** `reply` is what a server that accepts `request` sends. */
  constructor(request: Uint8Array, reply: Shape) {
    this.echo = { head: [...request], length: request.length };
    this.reply = reply;
    this.refusal = { head: [request[0], request[1] | EXCEPTION], length: REFUSAL_LENGTH };
  }

  /** Whether a frame's worth of bytes has been neither the echo nor the start of a reply. */
  get sawStrayFrame(): boolean {
    return this.at - (this.echoAt === undefined ? 0 : this.echo.length) >= REFUSAL_LENGTH;
  }

  /** Takes more input, and gives the reply or refusal once it is certain. */
  add(bytes: Uint8Array): number[] | undefined {
    for (const byte of bytes) this.input.push(byte);
    while (this.at < this.input.length) {
      const { at, echo } = this;
      const shapes = [...this.echoAt === undefined ? [echo] : [], this.reply, this.refusal];
      const shape = shapes.find((shape) => this.begins(shape, at));
      if (shape !== undefined && at + shape.length > this.input.length) return undefined;
      if (shape === echo) this.echoAt = at;
      else if (shape !== undefined) {
        const frame = this.validFrame(shape, at);
        if (frame !== undefined) return frame;
        this.sawBadCrc = true;
      }
      this.at += shape === echo ? echo.length : 1;
    }
    return undefined;
  }

  /** Once no more will come, gives a reply that was held back as possibly part of something else. */
  finish(): number[] | undefined {
    for (let at = this.at; at < this.input.length; at++) {
      const frame = this.validFrame(this.reply, at) ?? this.validFrame(this.refusal, at);
      if (frame !== undefined) return frame;
    }
    // A reply can begin with the very bytes of its request. But zeros keep a CRC valid, and are
    // what a released line often gives, so an echo followed by nothing else is no reply.
    const frame = this.echoAt === undefined ? undefined : this.validFrame(this.reply, this.echoAt);
    return frame?.slice(this.echo.length).some((byte) => byte !== 0) ? frame : undefined;
  }

  /** Whether the input at `at` agrees with the head, as far as it has come. */
  private begins({ head }: Shape, at: number): boolean {
    return head.every((byte, index) => byte === (this.input[at + index] ?? byte));
  }

  private validFrame(shape: Shape, at: number): number[] | undefined {
    const frame = this.input.slice(at, at + shape.length);
    return frame.length === shape.length && this.begins(shape, at) &&
        crc16Modbus(Uint8Array.from(frame)) === 0
      ? frame
      : undefined;
  }
}
