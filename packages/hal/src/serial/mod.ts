import type { Future } from "@pendant/futures";
import { Stepper, type Steps } from "../steps.ts";
import { networkAddressOf } from "./network/address.ts";
import { openNetworkPort } from "./network/open.ts";
import { openTty } from "./open-tty.ts";
import { type SerialOptions, settingsOf } from "./options.ts";
import type { SerialPort } from "./port.ts";
import { usesBinding } from "./portable/binding.ts";
import { openPortablePort } from "./portable/open.ts";
import type { SerialSettings } from "./settings.ts";

export { listPorts, type PortInfo, type UsbInfo } from "./list-ports.ts";
export type { SerialOptions, TerminalOptions } from "./options.ts";
export type { SerialPort } from "./port.ts";
export { openPty, type Pty } from "./pty.ts";
export type { Rs485Settings, SerialSettings } from "./settings.ts";
export type { InputSignal, SignalChange } from "./signal-changes.ts";
export type { TtyOptions, XonXoff } from "./tty-options.ts";
export type { InputSignals, LineErrors, OutputSignals } from "./uart.ts";
export { type PortFilter, waitForPort } from "./wait-for-port.ts";
export { type PortEvent, type PortWatcher, watchPorts } from "./watch-ports.ts";

/**
 * Opens a serial port, raw and for this program alone. If the port is still closing, here or in
 * another program, it waits for that. `path` may also be `tcp://host:port` or
 * `rfc2217://host:port`, for a port on the network, with an IPv6 address in brackets.
 *
 * A close that another program or a lost worker left stalled takes up to 30 s, so give such an open
 * a `timeout`. Input that is waiting is kept, except at the first open after a plug-in: until then
 * Linux edits and echoes it as a terminal's, so it is discarded. No program can prevent that echo.
 *
 * Cancel safety: a dropped or timed-out open leaves nothing open.
 * @throws {UsageError} if a URL is malformed, or an option is missing, unknown or out of range.
 * @throws {DeviceError} of kind "not-found", "permission", "busy" or "wrong-device"; or
 * "unsupported" if the driver refuses a setting, or this system has no back end for it. On the
 * network, also "timeout" or "disconnected" if the server does not answer or hangs up.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openPty, openSerial } from "@pendant/hal";
 *
 * await using device = await openPty();
 * await using port = await openSerial(device.path, { baudRate: 9600 });
 * await device.writeLine("OK");
 * const line = await port.readLine();
 * assert.equal(line.status === "data" && line.data, "OK");
 * ```
 */
export function openSerial(path: string, options: SerialOptions): Future<SerialPort> {
  return new Stepper(() => open(path, settingsOf(options), { ...options }));
}

function open(path: string, settings: SerialSettings, options: SerialOptions): Steps<SerialPort> {
  const address = networkAddressOf(path);
  if (address !== undefined) return openNetworkPort(path, address, settings, options);
  return (usesBinding() ? openPortablePort : openTty)(path, settings, options);
}
