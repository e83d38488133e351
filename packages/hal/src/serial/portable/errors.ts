import { DeviceError, type DeviceErrorKind } from "../../errors.ts";

/** The binding gives only text. Windows says "Access denied" of a port that is in use. */
const OPEN_ERRORS: readonly [RegExp, DeviceErrorKind, string][] = [
  [/no such (file|device)|not found/i, "not-found", "Check the path, and that it is plugged in."],
  [/cannot lock|busy|access denied/i, "busy", "It is in use. Close whatever holds it."],
  [/permission denied|not permitted/i, "permission", "Give this user access to the device."],
  [
    /inappropriate ioctl|not a tty|directory|GetCommState/i,
    "wrong-device",
    "It is no serial port.",
  ],
  [/invalid|baud|IOSSIOSPEED|SetCommState/i, "unsupported", "Its driver refuses these settings."],
];

/** The error of an open, or of a change of settings. */
export function setUpError(operation: string, path: string, cause: unknown): DeviceError {
  const { message, code } = cause as NodeJS.ErrnoException;
  const said = message.replace(/^Error:? /, "");
  const [, kind = "io", advice = ""] =
    OPEN_ERRORS.find(([pattern]) => pattern.test(said.replaceAll(path, ""))) ?? [];
  const reason = `${said}. ${advice}`.trimEnd();
  return new DeviceError({ kind, operation, path, reason, code, cause });
}

/** The error of a failed read or write. A tty that has been hung up gives no `cause`. */
export function unplugError(operation: string, path: string, cause?: unknown): DeviceError {
  const code = (cause as NodeJS.ErrnoException | undefined)?.code ?? "EIO";
  const reason = "the device is disconnected.";
  return new DeviceError({ kind: "disconnected", operation, path, reason, code, cause });
}

/** The error for `what`, which the binding has no way to do. */
export function lackError(operation: string, path: string, what: string): DeviceError {
  const reason = `@serialport/bindings-cpp, which drives ports on this system, cannot ${what}.`;
  return new DeviceError({ kind: "unsupported", operation, path, reason });
}
