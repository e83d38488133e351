import { posix } from "node:path";
import { type Future, map, ready } from "@pendant/futures";
import { Stepper } from "../steps.ts";
import { readAttribute, readDirectory, readLink } from "../sys/files.ts";
import { loadSys, type Sys } from "../sys/sys.ts";
import { usesBinding } from "./portable/binding.ts";
import { listPortablePorts } from "./portable/ports.ts";

/** Where the device files are. */
export const DEVICES = "/dev";

const TTYS = "/sys/class/tty";
const BY_ID = "/dev/serial/by-id";

/** Where udev names each port after the socket that it is plugged into. */
export const BY_PATH = "/dev/serial/by-path";

/** Serial ports that have no hardware of their own: Bluetooth, and the device side of USB. */
const VIRTUAL_PORT = /^(rfcomm|ttyGS)\d+$/;

/** What a USB adapter says about itself. */
export interface UsbInfo {
  /** Such as 0x0403. */
  readonly vendorId: number;
  /** Such as 0x6001. */
  readonly productId: number;
  /** Cheap adapters have none. */
  readonly serialNumber: string | undefined;
  /** The maker's name. */
  readonly manufacturer: string | undefined;
  /** The product's name. */
  readonly product: string | undefined;
  /** Tells apart the ports of an adapter that has several. */
  readonly interfaceNumber: number | undefined;
  /**
   * Where it is plugged in, which tells apart adapters that have no serial number. On Linux, "1-2.3"
   * is socket 3 of a hub in socket 2 of bus 1. Other systems have forms of their own.
   */
  readonly location: string | undefined;
}

/** One serial port of this machine. */
export interface PortInfo {
  /** Such as "/dev/ttyUSB0". The number can change when the device is plugged in again. */
  readonly path: string;
  /** A path under /dev/serial/by-id, which does not change, if udev has made one. */
  readonly byIdPath: string | undefined;
  /**
   * A path under /dev/serial/by-path, if udev has made one. It names the socket, whatever is plugged
   * into it. Of several, this is the first by name.
   */
  readonly byPath: string | undefined;
  /** Undefined unless the port is on USB. */
  readonly usb: UsbInfo | undefined;
}

/**
 * Lists the serial ports in order of path, without opening any. Consoles, pseudo-terminals and
 * `ttyS` slots that have no UART are left out.
 *
 * Cancel safety: it only reads.
 * @throws {DeviceError} if this platform or runtime cannot reach devices.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { listPorts } from "@pendant/hal";
 *
 * const adapters = (await listPorts()).filter((port) => port.usb?.vendorId === 0x0403);
 * for (const { path } of adapters) assert.match(path, /ttyUSB\d+$/);
 * ```
 */
export function listPorts(): Future<PortInfo[]> {
  if (usesBinding()) return new Stepper(listPortablePorts);
  return map(ready(), () => readPorts(loadSys(TTYS)));
}

/** What `listPorts` gives. */
export function readPorts(sys: Sys): PortInfo[] {
  const [byId, byPath] = [linksIn(sys, BY_ID), linksIn(sys, BY_PATH)];
  return readDirectory(sys, TTYS)
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .flatMap((name) => {
      const home = targetOf(sys, `${TTYS}/${name}`);
      if (home === undefined || !isPort(sys, name, home)) return [];
      const path = `${DEVICES}/${name}`;
      return [{
        path,
        byIdPath: byId.get(path),
        byPath: byPath.get(path),
        usb: usbAbove(sys, home),
      }];
    });
}

/** The absolute path that a symbolic link points to, if the link exists. */
export function targetOf(sys: Sys, link: string): string | undefined {
  const target = readLink(sys, link);
  return target && posix.resolve(posix.dirname(link), target);
}

/** For each target of the links in `directory`, the first of them by name. */
function linksIn(sys: Sys, directory: string): Map<string | undefined, string> {
  const links = readDirectory(sys, directory).sort().map((name) => `${directory}/${name}`);
  return new Map(links.reverse().map((link) => [targetOf(sys, link), link]));
}

function isPort(sys: Sys, name: string, home: string): boolean {
  if (home.startsWith("/sys/devices/virtual/")) return VIRTUAL_PORT.test(name);
  // Type 0 is PORT_UNKNOWN: a slot in which the driver found no UART.
  return readAttribute(sys, `${home}/type`) !== "0";
}

/** Looks for a USB device among the ancestors of a tty in sysfs. */
function usbAbove(sys: Sys, home: string): UsbInfo | undefined {
  let interfaceNumber: string | undefined;
  for (let directory = home; directory !== "/"; directory = posix.dirname(directory)) {
    const read = (name: string): string | undefined => readAttribute(sys, `${directory}/${name}`);
    interfaceNumber ??= read("bInterfaceNumber");
    const [vendorId, productId] = [read("idVendor"), read("idProduct")];
    if (vendorId === undefined || productId === undefined) continue;
    return {
      vendorId: parseInt(vendorId, 16),
      productId: parseInt(productId, 16),
      serialNumber: read("serial"),
      manufacturer: read("manufacturer"),
      product: read("product"),
      interfaceNumber: interfaceNumber === undefined ? undefined : parseInt(interfaceNumber, 16),
      location: posix.basename(directory),
    };
  }
  return undefined;
}
