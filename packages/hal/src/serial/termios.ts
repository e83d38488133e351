import { Struct } from "../sys/struct.ts";
import { FLAG, RATE_CODES, SERIAL_RS485, TERMIOS2 } from "./abi.ts";
import { ratesAgree, type Rs485Settings, type SerialSettings } from "./settings.ts";
import type { TtyOptions } from "./tty-options.ts";

/** The bytes of software flow control. */
export const XON = 0x11;
/** See `XON`. */
export const XOFF = 0x13;

const PARITY = {
  none: 0,
  even: FLAG.PARENB,
  odd: FLAG.PARENB | FLAG.PARODD,
  space: FLAG.PARENB | FLAG.CMSPAR,
  mark: FLAG.PARENB | FLAG.CMSPAR | FLAG.PARODD,
};

/** The bits of `c_cflag` that a driver clears or replaces when it cannot honour a setting. */
const CHECKED = {
  dataBits: FLAG.CSIZE,
  parity: PARITY.mark,
  stopBits: FLAG.CSTOPB,
  flowControl: FLAG.CRTSCTS,
};

/** A raw terminal with these settings: no echo, no editing, and no byte translated. */
export function toTermios(settings: SerialSettings, options: TtyOptions = {}): Struct {
  const { baudRate, dataBits, parity, stopBits, flowControl, hangUpOnClose } = settings;
  const isSoftware = flowControl === "software";
  const { checkParity = true, xonXoff = { obey: isSoftware, send: isSoftware } } = options;
  const input = (parity !== "none" && checkParity ? FLAG.INPCK : 0) |
    (xonXoff.obey ? FLAG.IXON : 0) |
    (xonXoff.send ? FLAG.IXOFF : 0) | (xonXoff.resumeOnAny ? FLAG.IXANY : 0);
  const control = FLAG.CREAD | FLAG.CLOCAL | (RATE_CODES.get(baudRate) ?? FLAG.BOTHER) |
    (dataBits - 5) * FLAG.CS6 | PARITY[parity] | (stopBits === 2 ? FLAG.CSTOPB : 0) |
    (flowControl === "hardware" ? FLAG.CRTSCTS : 0) | (hangUpOnClose ? FLAG.HUPCL : 0);
  const termios = new Struct(TERMIOS2.sizeof)
    .setU32(TERMIOS2.c_iflag, input)
    .setU32(TERMIOS2.c_cflag, control)
    .setU32(TERMIOS2.c_ispeed, baudRate)
    .setU32(TERMIOS2.c_ospeed, baudRate);
  // With a minimum of one byte, an empty port gives EAGAIN, and 0 always means a hang-up.
  termios.bytes[TERMIOS2.c_cc + FLAG.VMIN] = 1;
  termios.bytes[TERMIOS2.c_cc + FLAG.VSTART] = XON;
  termios.bytes[TERMIOS2.c_cc + FLAG.VSTOP] = XOFF;
  return termios;
}

/** Says what a driver cannot do, if it did not take a setting. It reports success even then. */
export function refusedSetting(
  wanted: SerialSettings,
  actual: Struct,
  options?: TtyOptions,
): string | undefined {
  const rate = actual.u32(TERMIOS2.c_ospeed);
  if (!ratesAgree(wanted.baudRate, rate)) {
    return `cannot make ${wanted.baudRate} baud, and chose ${rate} instead.`;
  }
  const expected = toTermios(wanted, options);
  const differing = expected.u32(TERMIOS2.c_cflag) ^ actual.u32(TERMIOS2.c_cflag);
  const isInputChanged = expected.u32(TERMIOS2.c_iflag) &
    ~actual.u32(TERMIOS2.c_iflag) &
    (FLAG.IXON | FLAG.IXOFF);
  const name = Object.entries(CHECKED).find(([, bits]) => differing & bits)?.[0] ??
    (isInputChanged ? "flowControl" : undefined);
  return name &&
    `does not support ${name}: ${JSON.stringify(wanted[name as keyof typeof CHECKED])}.`;
}

/** Whether a terminal with this termios edits or translates what it receives. */
export function altersInput(termios: Struct): boolean {
  const translating = FLAG.ISTRIP | FLAG.INLCR | FLAG.IGNCR | FLAG.ICRNL;
  return (termios.u32(TERMIOS2.c_iflag) & translating) !== 0 ||
    (termios.u32(TERMIOS2.c_lflag) & (FLAG.ICANON | FLAG.ISIG)) !== 0;
}

/** The `struct serial_rs485` for a setting. */
export function toRs485(setting: Rs485Settings | boolean): Struct {
  const struct = new Struct(SERIAL_RS485.sizeof);
  if (setting === false) return struct;
  const rs485 = setting === true ? {} : setting;
  const flags = FLAG.SER_RS485_ENABLED |
    (rs485.rtsOnSend === "low" ? FLAG.SER_RS485_RTS_AFTER_SEND : FLAG.SER_RS485_RTS_ON_SEND) |
    (rs485.receiveWhileSending ? FLAG.SER_RS485_RX_DURING_TX : 0) |
    (rs485.terminate ? FLAG.SER_RS485_TERMINATE_BUS : 0);
  return struct
    .setU32(SERIAL_RS485.flags, flags)
    .setU32(SERIAL_RS485.delay_rts_before_send, rs485.delayBeforeSend ?? 0)
    .setU32(SERIAL_RS485.delay_rts_after_send, rs485.delayAfterSend ?? 0);
}
