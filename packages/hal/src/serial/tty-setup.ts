import { check, DeviceError, type ErrnoTable, HUNG_UP } from "../errors.ts";
import { LOCK_EX, LOCK_NB, LOCK_SH } from "../sys/constants.ts";
import { OPEN_FLAGS } from "../sys/device-file.ts";
import { ERRNO } from "../sys/errno.ts";
import type { FileCall } from "../sys/file-calls.ts";
import { Struct } from "../sys/struct.ts";
import { FLAG, REQUEST, SERIAL_RS485, SERIAL_STRUCT, TERMIOS2 } from "./abi.ts";
import type { Exchange } from "../sys/driver-queue.ts";
import { driverOf } from "./drivers.ts";
import type { SerialSettings } from "./settings.ts";
import { altersInput, refusedSetting, toRs485, toTermios } from "./termios.ts";
import type { TtyFile } from "./tty-file.ts";

const ABSENT = ["not-found", "there is no device behind it. Check that it is plugged in."] as const;
const NOT_A_TTY = [
  "wrong-device",
  "it is not a serial port. Those have names like /dev/ttyUSB0.",
] as const;
const IN_USE = [
  "busy",
  "it is open elsewhere, in this program or another. `fuser -v` on the path shows which.",
] as const;

/** What each failure of an open means. */
export const OPEN_ERRORS: ErrnoTable = {
  EACCES: [
    "permission",
    "permission denied. Add this user to the port's group, usually with " +
    "`sudo usermod -aG dialout $USER`, then log in again.",
  ],
  EBUSY: IN_USE,
  EAGAIN: IN_USE,
  ENXIO: ABSENT,
  ENODEV: ABSENT,
  EIO: ABSENT,
  ENOTTY: NOT_A_TTY,
  EINVAL: NOT_A_TTY,
};

const NO_RS485 = [
  "unsupported",
  "its driver has no RS-485 direction control. Most USB adapters switch direction by " +
  "themselves: for those, leave out the rs485 option.",
] as const;

/** What the kernel makes of any framing on a pseudo-terminal, which carries whole bytes anyway. */
const PTY_FRAMING = { dataBits: 8, parity: "none" } as const;

/** One `ioctl` of an exchange. */
export function ioctl(
  request: number,
  argument: Struct | number,
  more?: { readonly isOptional?: boolean; readonly failIfSet?: number },
): FileCall {
  const value = typeof argument === "number" ? argument : argument.bytes;
  return { name: "ioctl", request, argument: value, ...more };
}

/** Opens, locks and sets up a port. Closing it is up to the caller, even if this throws. */
export function* setUp(tty: TtyFile, settings: SerialSettings): Exchange<void> {
  const { sys, path, mode: { exclusive = true } } = tty;
  const locking: FileCall[] = exclusive === "unchecked" ? [] : [
    // The kernel lets root past another program's TIOCEXCL.
    ioctl(REQUEST.TIOCGEXCL, new Struct(), { failIfSet: -ERRNO.EBUSY }),
    { name: "flock", operation: (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB },
  ];
  const [device, waiting, before] = [new Struct(), new Struct(), new Struct(TERMIOS2.sizeof)];
  // One list, because a tty echoes and edits its input from the open until it is made raw.
  const results = yield tty.call(
    { name: "open", path, flags: OPEN_FLAGS },
    ioctl(REQUEST.TIOCGDEV, device),
    ...locking,
    ioctl(REQUEST.TCGETS2, before),
    ioctl(REQUEST.TCSETS2, toTermios(settings, tty.mode)),
    ioctl(REQUEST.FIONREAD, waiting),
  );
  tty.fd = results[0];
  check(results.at(-1)!, "open", path, OPEN_ERRORS);
  tty.driver = driverOf(sys, device.u32());
  const isPty = tty.driver.line === "pty";
  // On a pseudo-terminal this flag would outlive a crash of this process, and bar its successor.
  if (exclusive === true && !isPty) {
    check(sys.ioctl(tty.fd, REQUEST.TIOCEXCL, 0), "open", path, OPEN_ERRORS);
    tty.hasExclusiveFlag = true;
  }
  // Edited bytes cannot be told from true ones. On a pseudo-terminal they are its maker's choice.
  if (waiting.u32() > 0 && altersInput(before) && !isPty) {
    sys.ioctl(tty.fd, REQUEST.TCFLSH, FLAG.TCIOFLUSH);
  }
  yield* complete(tty, settings, undefined, before);
}

/** Applies `settings` and reads them back. If the driver refuses any, it restores what was there. */
export function* apply(
  tty: TtyFile,
  settings: SerialSettings,
  previous: SerialSettings,
): Exchange<void> {
  checkFlowControl(tty, settings, "configure");
  const before = new Struct(TERMIOS2.sizeof);
  const results = yield tty.call(
    ioctl(REQUEST.TCGETS2, before),
    ioctl(REQUEST.TCSETS2, toTermios(settings, tty.mode)),
  );
  check(results.at(-1)!, "configure", tty.path, HUNG_UP);
  yield* complete(tty, settings, previous, before);
}

/** Checks the termios that has just been set, and applies the settings that are not part of it. */
function* complete(
  tty: TtyFile,
  settings: SerialSettings,
  previous: SerialSettings | undefined,
  before: Struct,
): Exchange<void> {
  const { path, driver } = tty;
  const operation = previous === undefined ? "open" : "configure";
  const overrides = previous === undefined ? { EIO: ABSENT } : HUNG_UP;
  function* call(request: number, struct: Struct, more?: ErrnoTable): Exchange<Struct> {
    const [result] = yield tty.call(ioctl(request, struct));
    check(result, operation, path, { ...overrides, ...more });
    return struct;
  }
  const refuse = (what: string): never => {
    const reason = `${driver.name} ${what}`;
    throw new DeviceError({ kind: "unsupported", operation, path, reason });
  };

  try {
    checkFlowControl(tty, settings, operation);
    if (driver.line !== "none") {
      const framed = driver.line === "pty" ? { ...settings, ...PTY_FRAMING } : settings;
      const actual = yield* call(REQUEST.TCGETS2, new Struct(TERMIOS2.sizeof));
      // It turns parity off, but keeps the bits that say which kind.
      if (driver.line === "pty") {
        actual.setU32(
          TERMIOS2.c_cflag,
          actual.u32(TERMIOS2.c_cflag) & ~(FLAG.PARODD | FLAG.CMSPAR),
        );
      }
      const refusal = refusedSetting(framed, actual, tty.mode);
      if (refusal !== undefined && tty.mode.verify !== false) refuse(refusal);
      tty.actualBaudRate = actual.u32(TERMIOS2.c_ospeed);
    }
    if (settings.rs485 === undefined || settings.rs485 === previous?.rs485) return;

    const wanted = toRs485(settings.rs485);
    const old = new Struct(SERIAL_RS485.sizeof);
    yield tty.call(ioctl(REQUEST.TIOCGRS485, old));
    if (!settings.rs485 && !(old.u32(SERIAL_RS485.flags) & FLAG.SER_RS485_ENABLED)) return;
    // The kernel writes back what the driver made of the request.
    const actual = yield* call(REQUEST.TIOCSRS485, toRs485(settings.rs485), { ENOTTY: NO_RS485 });
    if (!settings.rs485 || actual.bytes.every((byte, at) => byte === wanted.bytes[at])) return;
    yield tty.call(ioctl(REQUEST.TIOCSRS485, old));
    refuse(`does not support all of rs485: ${JSON.stringify(settings.rs485)}.`);
  } catch (error) {
    tty.actualBaudRate &&= before.u32(TERMIOS2.c_ospeed);
    yield tty.call(ioctl(REQUEST.TCSETS2, before));
    throw error;
  }
}

function checkFlowControl(
  { driver, path, mode }: TtyFile,
  { flowControl }: SerialSettings,
  operation: string,
): void {
  if (mode.verify === false || !driver.ignoredFlow.includes(flowControl)) return;
  const reason = `${driver.name} would ignore flowControl: "${flowControl}". ` +
    (driver.line === "uart"
      ? "Use another adapter, or leave the option out and send no faster than the device reads."
      : "Leave the option out: USB itself holds back what the device has no room for.");
  throw new DeviceError({ kind: "unsupported", operation, path, reason });
}

/**
 * Asks the driver to hand over input at once, or to gather it as usual. Gives the flag before and
 * after. A driver that has no such switch has no such delay that could be turned off.
 */
export function* setLowLatency(
  tty: TtyFile,
  isOn: boolean,
): Exchange<{ before: boolean; after: boolean }> {
  const serial = new Struct(SERIAL_STRUCT.sizeof);
  const [result] = yield tty.call(ioctl(REQUEST.TIOCGSERIAL, serial));
  const flags = serial.u32(SERIAL_STRUCT.flags);
  const before = (flags & FLAG.ASYNC_LOW_LATENCY) !== 0;
  if (result < 0 || before === isOn) return { before, after: before };
  serial.setU32(SERIAL_STRUCT.flags, flags ^ FLAG.ASYNC_LOW_LATENCY);
  const isChanged = (yield tty.call(ioctl(REQUEST.TIOCSSERIAL, serial)))[0] === 0;
  return { before, after: isChanged ? isOn : before };
}
