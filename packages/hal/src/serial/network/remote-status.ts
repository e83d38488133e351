import { INPUT_SIGNALS } from "../signal-changes.ts";
import type { InputSignals, LineErrors } from "../uart.ts";
import { COMMAND, command } from "./com-port.ts";

/** The bit of each line's level. That of its change is four lower. */
const LEVELS = { cts: 0x10, dsr: 0x20, ri: 0x40, dcd: 0x80 } as const;
const ERRORS = { overrun: 0x02, parity: 0x04, framing: 0x08, breaks: 0x10 } as const;
const ERROR_NAMES = Object.keys(ERRORS) as (keyof LineErrors)[];

/** The modem lines and line errors, as a server has notified them. */
export class RemoteStatus {
  /** Undefined until the first notice. */
  levels: InputSignals | undefined = undefined;
  readonly changes = { cts: 0, dsr: 0, dcd: 0, ri: 0 };
  /** Undefined unless the server has shown that it reports them. */
  errors: Record<keyof LineErrors, number> | undefined = undefined;

  /** Gives the commands that ask for the notices. */
  subscribe(): number[] {
    const errors = ERROR_NAMES.reduce((mask, name) => mask | ERRORS[name], 0);
    return [...command(COMMAND.lineStateMask, errors), ...command(COMMAND.modemStateMask, 0xff)];
  }

  /** Takes a command of the server's. It ignores any that is no such notice. */
  receive(code: number, bits: number): void {
    if (code === COMMAND.modemState) return this.noteModemState(bits);
    if (code !== COMMAND.lineState && code !== COMMAND.lineStateMask) return;
    const errors = this.errors ??= { framing: 0, parity: 0, overrun: 0, breaks: 0 };
    if (code === COMMAND.lineStateMask) return;
    for (const name of ERROR_NAMES) if (bits & ERRORS[name]) errors[name]++;
  }

  /** Starts the counts again. A server's first notice can be about an earlier client's time. */
  forgetErrors(): void {
    if (this.errors !== undefined) { for (const name of ERROR_NAMES) this.errors[name] = 0; }
  }

  private noteModemState(bits: number): void {
    const levels = { cts: false, dsr: false, dcd: false, ri: false };
    for (const line of INPUT_SIGNALS) {
      levels[line] = (bits & LEVELS[line]) !== 0;
      if (bits & LEVELS[line] >> 4 || levels[line] !== this.levels?.[line]) this.changes[line]++;
    }
    this.levels = levels;
  }
}
