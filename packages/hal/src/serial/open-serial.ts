import { type Future, map, ready } from "@pendant/futures";
import { loadSys } from "../sys/sys.ts";
import { type SerialOptions, settingsOf } from "./options.ts";
import { SerialPort } from "./port.ts";
import { Tty } from "./tty.ts";

/**
 * Opens a serial port, raw and for this program alone. Input that is already waiting is kept.
 *
 * Cancel safety: the port is opened within the poll that gives it, so a dropped or timed-out open
 * has opened nothing.
 * @throws {UsageError} if an option is missing, unknown or out of range.
 * @throws {DeviceError} of kind "not-found", "permission", "busy" or "wrong-device"; or
 * "unsupported" if the driver refuses a setting, or this platform has no real devices.
 */
export function openSerial(path: string, options: SerialOptions): Future<SerialPort> {
  return map(ready(), () => {
    const settings = settingsOf(options);
    const tty = Tty.open(loadSys(path), path, settings, options.exclusive ?? true);
    return new SerialPort(tty, options);
  });
}
