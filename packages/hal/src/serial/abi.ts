// The kernel's terminal interface, from asm-generic/{ioctls,termbits,termios}.h and linux/serial.h.
// It is the same on x86_64 and aarch64. libc's termios is not used: its layout and its speed
// constants differ between libcs, and between versions of glibc.

/** Requests of `ioctl`. */
export const REQUEST = {
  TCSBRK: 0x5409,
  TCFLSH: 0x540b,
  TIOCEXCL: 0x540c,
  TIOCNXCL: 0x540d,
  TIOCOUTQ: 0x5411,
  TIOCMGET: 0x5415,
  TIOCMBIS: 0x5416,
  TIOCMBIC: 0x5417,
  FIONREAD: 0x541b,
  TIOCGSERIAL: 0x541e,
  TIOCSSERIAL: 0x541f,
  TIOCSBRK: 0x5427,
  TIOCCBRK: 0x5428,
  TCGETS2: 0x802c542a,
  TCSETS2: 0x402c542b,
  TIOCGRS485: 0x542e,
  TIOCSRS485: 0x542f,
  TIOCGPTN: 0x80045430,
  TIOCSPTLCK: 0x40045431,
  TIOCGDEV: 0x80045432,
  TIOCGEXCL: 0x80045440,
  TIOCSERGETLSR: 0x5459,
  TIOCMIWAIT: 0x545c,
  TIOCGICOUNT: 0x545d,
} as const;

/** Flags and arguments. */
export const FLAG = {
  INPCK: 0x10,
  ISTRIP: 0x20,
  INLCR: 0x40,
  IGNCR: 0x80,
  ICRNL: 0x100,
  IXON: 0x400,
  IXANY: 0x800,
  IXOFF: 0x1000,
  CSIZE: 0x30,
  CS6: 0x10,
  CSTOPB: 0x40,
  CREAD: 0x80,
  PARENB: 0x100,
  PARODD: 0x200,
  HUPCL: 0x400,
  CLOCAL: 0x800,
  BOTHER: 0x1000,
  CMSPAR: 0x40000000,
  CRTSCTS: 0x80000000,
  ISIG: 0x1,
  ICANON: 0x2,
  VMIN: 6,
  VSTART: 8,
  VSTOP: 9,
  TCIFLUSH: 0,
  TCOFLUSH: 1,
  TCIOFLUSH: 2,
  TIOCM_DTR: 0x2,
  TIOCM_RTS: 0x4,
  TIOCM_CTS: 0x20,
  TIOCM_CD: 0x40,
  TIOCM_RI: 0x80,
  TIOCM_DSR: 0x100,
  TIOCSER_TEMT: 0x1,
  ASYNC_LOW_LATENCY: 0x2000,
  SER_RS485_ENABLED: 0x1,
  SER_RS485_RTS_ON_SEND: 0x2,
  SER_RS485_RTS_AFTER_SEND: 0x4,
  SER_RS485_RX_DURING_TX: 0x10,
  SER_RS485_TERMINATE_BUS: 0x20,
  UNIX98_PTY_SLAVE_MAJOR: 136,
} as const;

/** `struct termios2`: its size, and the offsets of the fields that are used. */
export const TERMIOS2 = {
  sizeof: 44,
  c_iflag: 0,
  c_cflag: 8,
  c_lflag: 12,
  c_cc: 17,
  c_ispeed: 36,
  c_ospeed: 40,
};

/** `struct serial_rs485`. */
export const SERIAL_RS485 = {
  sizeof: 32,
  flags: 0,
  delay_rts_before_send: 4,
  delay_rts_after_send: 8,
};

/** `struct serial_struct`. */
export const SERIAL_STRUCT = { sizeof: 72, flags: 16 };

/** `struct serial_icounter_struct`. */
export const SERIAL_ICOUNTER = {
  sizeof: 80,
  cts: 0,
  dsr: 4,
  rng: 8,
  dcd: 12,
  frame: 24,
  overrun: 28,
  parity: 32,
  brk: 36,
  buf_overrun: 40,
};

// deno-fmt-ignore
const NAMED_RATES = [
  50, 75, 110, 134, 150, 200, 300, 600, 1200, 1800, 2400, 4800, 9600, 19200, 38400,
  57600, 115200, 230400, 460800, 500000, 576000, 921600, 1000000, 1152000, 1500000, 2000000,
  2500000, 3000000, 3500000, 4000000,
];

/** The `Bnnn` code of each rate that has one. `stty`, and a few drivers, understand no other. */
export const RATE_CODES: ReadonlyMap<number, number> = new Map(
  NAMED_RATES.map((rate, index) => [rate, index < 15 ? index + 1 : FLAG.BOTHER + index - 14]),
);
