// The framing of Telnet (RFC 854 and 855): commands within a stream of bytes.

export const IAC = 255;
export const DONT = 254;
export const DO = 253;
export const WONT = 252;
export const WILL = 251;
const SB = 250;
const SE = 240;

const NUL = 0;
const LF = 10;
const CR = 13;

/** Far longer than any of RFC 2217's. A missing end would otherwise swallow all later data. */
export const MAX_SUBNEGOTIATION = 1024;

/** Told of what a stream holds, in order. */
export interface TelnetHandler {
  /** At least one byte, in a view of the chunk. */
  onData(bytes: Uint8Array): void;
  /** `verb` is WILL, WONT, DO or DONT. */
  onNegotiation(verb: number, option: number): void;
  /** `body` starts with the option. */
  onSubnegotiation(body: readonly number[]): void;
  /** A subnegotiation has passed `MAX_SUBNEGOTIATION`. Nothing is told after this. */
  onOverflow(): void;
}

type State = "data" | "command" | "option" | "body" | "command in body" | "overflowed";

/** Parts data from commands, however the stream is cut. Commands with no option are dropped. */
export class TelnetParser {
  /** Otherwise the NUL that follows a CR is padding. */
  isBinary = true;
  private readonly handler: TelnetHandler;
  private state: State = "data";
  private verb = 0;
  private body: number[] = [];
  private isAfterCr = false;

  constructor(handler: TelnetHandler) {
    this.handler = handler;
  }

  /** Takes over `chunk`, which it decodes in place. */
  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length;) {
      if (this.state === "data") at = this.takeData(chunk, at);
      else if (this.state === "command" && chunk[at] === IAC) {
        this.state = "data";
        this.isAfterCr = false;
        this.handler.onData(chunk.subarray(at, ++at));
      } else this.takeCommandByte(chunk[at++]);
    }
  }

  /** Gives where the data that begins at `start` ends, past the IAC of any command. */
  private takeData(chunk: Uint8Array, start: number): number {
    let at = this.isBinary ? chunk.indexOf(IAC, start) : start;
    if (at < 0) at = chunk.length;
    let end = at;
    while (at < chunk.length) {
      const byte = chunk[at++];
      if (byte === IAC) {
        if (chunk[at] !== IAC) {
          this.state = "command";
          break;
        }
        at++;
      }
      if (byte !== NUL || !this.isAfterCr) chunk[end++] = byte;
      this.isAfterCr = byte === CR && !this.isBinary;
    }
    if (end - start === chunk.length) this.handler.onData(chunk);
    else if (end > start) this.handler.onData(chunk.subarray(start, end));
    return at;
  }

  private takeCommandByte(byte: number): void {
    switch (this.state) {
      case "command":
        return this.beginCommand(byte);
      case "option":
        this.state = "data";
        return this.handler.onNegotiation(this.verb, byte);
      case "body":
        if (byte !== IAC) return this.addToBody(byte);
        this.state = "command in body";
        return;
      case "command in body":
        if (byte === IAC) return this.addToBody(byte);
        // Any other command means that the end was left out, and the body cannot be trusted.
        if (byte !== SE) return this.beginCommand(byte);
        this.state = "data";
        return this.handler.onSubnegotiation(this.body);
    }
  }

  private beginCommand(byte: number): void {
    this.verb = byte;
    this.state = byte === SB ? "body" : byte >= WILL ? "option" : "data";
    if (byte === SB) this.body = [];
  }

  private addToBody(byte: number): void {
    this.state = this.body.push(byte) > MAX_SUBNEGOTIATION ? "overflowed" : "body";
    if (this.state === "overflowed") this.handler.onOverflow();
  }
}

/** Data as it is sent, which may be `bytes` itself. Unless binary, a CR with no LF gets a NUL. */
export function escape(bytes: Uint8Array, isBinary: boolean): Uint8Array {
  if (isBinary && !bytes.includes(IAC)) return bytes;
  const escaped = new Uint8Array(2 * bytes.length);
  let end = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = escaped[end++] = bytes[at];
    if (byte === IAC) escaped[end++] = IAC;
    else if (!isBinary && byte === CR && bytes[at + 1] !== LF) escaped[end++] = NUL;
  }
  return escaped.subarray(0, end);
}

/** The command that carries `body`, which starts with the option. */
export function subnegotiation(body: readonly number[]): number[] {
  return [IAC, SB, ...escape(Uint8Array.from(body), true), IAC, SE];
}
