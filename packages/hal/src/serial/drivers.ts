// What Linux's serial drivers do not say about themselves, from the source of 6.12.
import { readAttribute, readLink } from "../sys/files.ts";
import type { Sys } from "../sys/sys.ts";
import { FLAG } from "./abi.ts";
import type { SerialSettings } from "./settings.ts";

/** What a port must know of its driver. */
export interface Driver {
  /** Its name in errors. */
  readonly name: string;
  /**
   * - "uart": bytes leave at the baud rate.
   * - "unknown": the device is told the settings, and may ignore them and be far faster.
   * - "none": there is no line, and the driver keeps whatever speed and framing it began with.
   * - "pty": there is not even an output queue.
   */
  readonly line: "uart" | "unknown" | "none" | "pty";
  /** Whether setting a modem line, or asking if the chip is empty, may wait for the device. */
  readonly isRemote: boolean;
  /** Whether only `tcdrain` can ask if the chip is empty. */
  readonly drainsChip: boolean;
  /** Whether it gives the modem lines from memory. */
  readonly keepsLines: boolean;
  /** The kinds of flow control that it accepts, and then does nothing about. */
  readonly ignoredFlow: readonly SerialSettings["flowControl"][];
  /** Whether its counts cover every change of a modem line. */
  readonly countsSignals: boolean;
  /** Whether its counts of line errors stay at zero unless parity is on. */
  readonly countsErrorsOnlyWithParity: boolean;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

/** These have no `set_termios`. */
const LINELESS = words(`
  option1 qcserial qcaux sierra generic aircable cyberjack empeg garmin_gps ipaq ipw metro-usb navman
  omninet opticon safe_serial symbol debug xhci_dbc visor clie_5 clie_3.5 wishbone_serial xsens_mt
  carelink flashloader funsoft google hp4x kaufmann libtransistor moto_modem motorola_tetra nokia
  novatel_gps owon siemens_mpi suunto vivopay zio`);
/** Nor have these, which sysfs knows only by the name of the port. */
const LINELESS_PORT = /\/(ttyGS|gsmtty|hvc|ttyRPMSG)\d+$/;
/** The USB layer ignores XOFF, so it works only where the driver has the chip obey it. */
const OBEYS_XOFF = words(`
  ftdi_sio cp210x pl2303 ark3116 belkin digi_ edgeport epic mxuport quatech ssu100 ti_usb
  whiteheat xr_serial`);
/** These have a `tx_empty`, which `tcdrain` reaches, and no `TIOCSERGETLSR`. */
const DRAINS_CHIP = words("cp210x f81232 f81534 edgeport_ti mxuport ti_usb");
/** These never look at `CRTSCTS`. ch341 does from Linux 6.14. */
const IGNORES_CTS = words("f81232 f81534 f81534a iuu_phoenix ir-usb");
/** Their devices report the modem lines unasked. So do those of the drivers that have no line. */
const KEEPS_LINES = words("ch341-uart pl2303");

/** What is assumed of a driver that is not known to differ. */
export const UART: Driver = {
  name: "its driver",
  line: "uart",
  isRemote: false,
  drainsChip: false,
  keepsLines: true,
  ignoredFlow: [],
  countsSignals: false,
  countsErrorsOnlyWithParity: false,
};
const USB: Driver = { ...UART, isRemote: true, keepsLines: false };
const LACKS_LINE: Driver = {
  ...UART,
  line: "none",
  isRemote: true,
  ignoredFlow: ["hardware", "software"],
};

/** The driver of the terminal with this device number, as `TIOCGDEV` gives it. */
export function driverOf(sys: Sys, device: number): Driver {
  const [major, minor] = [device >> 8 & 0xfff, device & 0xff | device >> 12 & 0xfff00];
  if (major === FLAG.UNIX98_PTY_SLAVE_MAJOR) return { ...UART, line: "pty" };
  if (major === ACM_MAJOR) return { ...LACKS_LINE, name: named("cdc_acm"), line: "unknown" };
  const linkOf = (path: string): string =>
    readLink(sys, `/sys/dev/char/${major}:${minor}${path}`) ?? "";
  if (major !== USB_SERIAL_MAJOR) {
    const place = linkOf("");
    return LINELESS_PORT.test(place) ? LACKS_LINE : /\/usb\d/.test(place) ? USB : UART;
  }
  const name = linkOf("/device/driver").split("/").pop()!;
  if (name === "") return USB;
  if (LINELESS.includes(name)) return { ...LACKS_LINE, name: named(name) };
  const ignoresCts = IGNORES_CTS.includes(name) || name === "ch341-uart" && isBefore(sys, 6, 14);
  return {
    ...USB,
    name: named(name),
    drainsChip: DRAINS_CHIP.some((start) => name.startsWith(start)),
    keepsLines: KEEPS_LINES.includes(name),
    ignoredFlow: [
      ...ignoresCts ? ["hardware" as const] : [],
      ...OBEYS_XOFF.some((start) => name.startsWith(start)) ? [] : ["software" as const],
    ],
    countsSignals: name === "ftdi_sio",
    countsErrorsOnlyWithParity: name === "cp210x",
  };
}

// From the kernel's list of allocated devices.
const ACM_MAJOR = 166;
const USB_SERIAL_MAJOR = 188;

function named(name: string): string {
  return `its driver, ${name},`;
}

function isBefore(sys: Sys, major: number, minor: number): boolean {
  const release = readAttribute(sys, "/proc/sys/kernel/osrelease") ?? "0.0";
  const [first, second] = release.split(".").map((part) => parseInt(part));
  return first < major || first === major && second < minor;
}
