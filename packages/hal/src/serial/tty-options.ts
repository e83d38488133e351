import { checkOptions } from "@pendant/futures";
import { checkFlag } from "../arguments.ts";

/** The parts of XON/XOFF flow control. Each is off unless it is named. */
export interface XonXoff {
  /** Whether the device's XOFF stops the port's output. */
  readonly obey?: boolean;
  /** Whether the port sends XOFF when its input is full. */
  readonly send?: boolean;
  /** Whether any byte restarts the output, and not only XON. */
  readonly resumeOnAny?: boolean;
}

/** Options for sharing a Linux port, or for acting as other software does. Other ports ignore them. */
export interface TtyOptions {
  /**
   * Whether to take input from the kernel while no read is waiting. True by default. Without that,
   * another program can have the input, and an unplug loses what is unread.
   */
  readonly readAhead?: boolean;
  /**
   * Whether to fail if the driver replaces or would ignore a setting. True by default. This relies on
   * the driver: 8250 reports any rate up to its maximum as made, however coarse its divisor.
   */
  readonly verify?: boolean;
  /** Whether a byte with the wrong parity is read as zero, and not as it came. True by default. */
  readonly checkParity?: boolean;
  /** Sets XON/XOFF part by part, whatever `flowControl` is. */
  readonly xonXoff?: XonXoff;
}

const FLAGS = ["readAhead", "verify", "checkParity"] as const;
const XON_XOFF = ["obey", "send", "resumeOnAny"] as const;

/** The names of those options. */
export const TTY_OPTIONS = [...FLAGS, "xonXoff"] as const;

/** Checks their values. */
export function checkTtyOptions(options: TtyOptions): void {
  for (const name of FLAGS) checkFlag(options[name], name);
  checkOptions(options.xonXoff, XON_XOFF, "xonXoff");
  for (const name of XON_XOFF) checkFlag(options.xonXoff?.[name], name);
}
