import process from "node:process";
import { listPorts, openSerial } from "@pendant/hal";
import type { PortInfo } from "./interface.ts";
import { openError } from "./errors.ts";
import { JobQueue } from "./job-queue.ts";
import { keepMoving } from "./keep-moving.ts";
import { toPortInfo } from "./list.ts";
import { toSerialOptions, withDefaults } from "./options.ts";
import { originalBinding } from "./original.ts";
import { LinuxPortBinding } from "./port.ts";
import { closesOf, inLaterTurn } from "./timing.ts";
import type {
  AutoDetectTypes,
  DarwinBindingInterface,
  LinuxBindingInterface,
  LinuxOpenOptions,
  WindowsBindingInterface,
} from "./types.ts";

const NETWORK_PATH = /^[a-z][a-z\d]*:\/\//i;

async function list(): Promise<PortInfo[]> {
  const original = originalBinding();
  if (original !== undefined) return await original.list();
  return (await new JobQueue("a serialport list").run(listPorts)).map(toPortInfo);
}

function open(options: LinuxOpenOptions): Promise<LinuxPortBinding> {
  return inLaterTurn(openPort(options));
}

async function openPort(options: LinuxOpenOptions): Promise<LinuxPortBinding> {
  const openOptions = withDefaults(options);
  const { path } = openOptions;
  const isLocal = !NETWORK_PATH.test(path);
  const original = isLocal ? originalBinding() : undefined;
  if (original !== undefined) return keepMoving(await original.open(options));
  const serialOptions = toSerialOptions(openOptions);
  await closesOf(path);
  try {
    const port = await new JobQueue("a serialport open").run(() => openSerial(path, serialOptions));
    // What a local port holds came before the open. What a server has sent came after it.
    if (isLocal) port.discardInput();
    return new LinuxPortBinding(port, openOptions);
  } catch (error) {
    throw isLocal ? openError(error, path) : error;
  }
}

/** `isPendant` lets a program that has only `SerialPort.binding` see that the override took effect. */
const binding = { list, open, isPendant: true };

/** The binding that `autoDetect` gives on Linux. */
export const LinuxBinding: LinuxBindingInterface = { ...binding };

/** The binding that `autoDetect` gives on macOS. */
export const DarwinBinding: DarwinBindingInterface = { ...binding };

/** The binding that `autoDetect` gives on Windows. */
export const WindowsBinding: WindowsBindingInterface = { ...binding };

/**
 * Gives this system's binding, which lists and opens ports. It loads nothing native until then.
 * To use it without an override, hand it to `@serialport/stream`, the class under `SerialPort`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { once } from "node:events";
 * import { openPty } from "@pendant/hal";
 * import { autoDetect } from "@pendant/serialport";
 * import { SerialPortStream } from "@serialport/stream";
 *
 * await using device = await openPty();
 * const port = new SerialPortStream({ binding: autoDetect(), path: device.path, baudRate: 9600 });
 * await once(port, "open");
 * await device.write("21.5");
 * assert.equal(String(await once(port, "data")), "21.5");
 * port.close();
 * ```
 */
export function autoDetect(): AutoDetectTypes {
  if (process.platform === "win32") return WindowsBinding;
  return process.platform === "darwin" ? DarwinBinding : LinuxBinding;
}
