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
}

/** One serial port of this machine. */
export interface PortInfo {
  /** Such as "/dev/ttyUSB0". The number can change when the device is plugged in again. */
  readonly path: string;
  /** A path under /dev/serial/by-id, which does not change, if udev has made one. */
  readonly byIdPath: string | undefined;
  /** Undefined unless the port is on USB. */
  readonly usb: UsbInfo | undefined;
}

/**
 * Lists the serial ports in order of path, without opening any. Consoles, pseudo-terminals and
 * `ttyS` slots that have no UART are left out.
 *
 * Cancel safety: it only reads.
 * @throws {DeviceError} if this platform or runtime cannot reach devices.
 */
export function listPorts(): Future<PortInfo[]> {
  if (usesBinding()) return new Stepper(listPortablePorts);
  return map(ready(), () => readPorts(loadSys(TTYS)));
}

/** What `listPorts` gives. */
export function readPorts(sys: Sys): PortInfo[] {
  const links = new Map(
    readDirectory(sys, BY_ID).map((name) => [target(sys, BY_ID, name), `${BY_ID}/${name}`]),
  );
  return readDirectory(sys, TTYS)
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .flatMap((name) => {
      const home = target(sys, TTYS, name);
      if (home === undefined || !isPort(sys, name, home)) return [];
      const path = `${DEVICES}/${name}`;
      return [{ path, byIdPath: links.get(path), usb: usbAbove(sys, home) }];
    });
}

function target(sys: Sys, directory: string, name: string): string | undefined {
  const link = readLink(sys, `${directory}/${name}`);
  return link && posix.resolve(directory, link);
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
    };
  }
  return undefined;
}
