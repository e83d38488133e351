import { DO, DONT, IAC, WILL, WONT } from "./telnet.ts";

export const BINARY = 0;
const SUPPRESS_GO_AHEAD = 3;
export const TIMING_MARK = 6;
export const COM_PORT = 44;

type State = "off" | "asked" | "on" | "refused";

/**
 * The options of one side of a connection, by RFC 1143: an answer is never answered, so the two ends
 * cannot loop. This end never asks to turn one off, so it needs none of that RFC's queues.
 */
class Side {
  readonly states = new Map<number, State>(
    [BINARY, SUPPRESS_GO_AHEAD, COM_PORT].map((option) => [option, "off"]),
  );
  private readonly yes: number;
  private readonly no: number;

  /** Takes the verbs that this end sends about the side. */
  constructor(yes: number, no: number) {
    this.yes = yes;
    this.no = no;
  }

  /** Gives the request, which is empty if the option has come up already. */
  ask(option: number): number[] {
    if (this.states.get(option) !== "off") return [];
    this.states.set(option, "asked");
    return [IAC, this.yes, option];
  }

  /** Gives the reply, which may be empty. */
  receive(isYes: boolean, option: number): number[] {
    const state = this.states.get(option);
    if (state === undefined) return isYes ? [IAC, this.no, option] : [];
    this.states.set(option, isYes ? "on" : "refused");
    if (state === "asked" || isYes === (state === "on")) return [];
    return [IAC, isYes ? this.yes : this.no, option];
  }
}

/** Agrees on the Telnet options that a serial port needs, and refuses the rest, such as echo. */
export class Negotiation {
  /**
   * Whether the server has shown that it knows more of Telnet than how to accept RFC 2217. One that
   * has not, such as ESP-Link, may pass a DO, or the NUL that pads a CR, on to its device.
   */
  knowsTelnet = false;
  private readonly local = new Side(WILL, WONT);
  private readonly remote = new Side(DO, DONT);

  /** Gives the offers that open a connection. */
  begin(): number[] {
    return [BINARY, SUPPRESS_GO_AHEAD, COM_PORT].flatMap((option) => this.local.ask(option));
  }

  /** Gives the requests for the server's side, to send once it `knowsTelnet`. */
  askServer(): number[] {
    return [BINARY, SUPPRESS_GO_AHEAD].flatMap((option) => this.remote.ask(option));
  }

  /** Gives the reply, which may be empty. */
  receive(verb: number, option: number): number[] {
    const side = verb === DO || verb === DONT ? this.local : this.remote;
    this.knowsTelnet ||= side === this.remote || verb === DO && option !== COM_PORT;
    return side.receive(verb === DO || verb === WILL, option);
  }

  /** Whether the server speaks RFC 2217, once it has said. Some agree only for their own side. */
  get hasComPort(): boolean | undefined {
    const local = this.local.states.get(COM_PORT);
    if (local === "on" || this.remote.states.get(COM_PORT) === "on") return true;
    return local === "refused" ? false : undefined;
  }

  /** A server that never answers about binary mode passes bytes as they are, so only a no counts. */
  get isOutputBinary(): boolean {
    return !this.knowsTelnet || this.local.states.get(BINARY) !== "refused";
  }

  get isInputBinary(): boolean {
    return this.remote.states.get(BINARY) !== "refused";
  }
}
