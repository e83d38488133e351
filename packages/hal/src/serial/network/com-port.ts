// The commands of RFC 2217, as a client sends them.
import { COM_PORT } from "./negotiation.ts";
import { subnegotiation } from "./telnet.ts";

export const COMMAND = {
  baudRate: 1,
  dataBits: 2,
  parity: 3,
  stopBits: 4,
  control: 5,
  lineState: 6,
  modemState: 7,
  suspend: 8,
  resume: 9,
  lineStateMask: 10,
  modemStateMask: 11,
  purge: 12,
} as const;

/** What a server adds to the number of a command. */
export const FROM_SERVER = 100;

/** The value of `control` that turns each on. The next turns it off. */
const SWITCHES = { break: 5, dtr: 8, rts: 11 } as const;

export const PURGE_INPUT = 1;
export const PURGE_OUTPUT = 2;

export function command(code: number, ...value: number[]): number[] {
  return subnegotiation([COM_PORT, code, ...value]);
}

export function switchCommand(name: keyof typeof SWITCHES, isOn: boolean): number[] {
  return command(COMMAND.control, SWITCHES[name] + (isOn ? 0 : 1));
}
