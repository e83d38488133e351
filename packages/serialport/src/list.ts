import { posix } from "node:path";
import type { PortInfo as HalPortInfo } from "@pendant/hal";
import type { PortInfo } from "./interface.ts";

/** Describes a port as `SerialPort.list()` does on Linux. Every key is there, if only undefined. */
export function toPortInfo({ path, byIdPath, usb }: HalPortInfo): PortInfo {
  return {
    path,
    // As in udev, the vendor's id stands in for a missing name.
    manufacturer: usb && (usb.manufacturer || hex(usb.vendorId)),
    serialNumber: asUdevId(usb?.serialNumber ?? ""),
    pnpId: byIdPath && posix.basename(byIdPath),
    locationId: undefined,
    vendorId: usb && hex(usb.vendorId),
    productId: usb && hex(usb.productId),
  };
}

function hex(id: number): string {
  return id.toString(16).padStart(4, "0");
}

/** What udev makes of a serial number, which is the form that programs have stored. */
function asUdevId(serial: string): string | undefined {
  if (/[^ -\x7f]|,/.test(serial)) return undefined;
  return serial.trim().replace(/ +|[^\w#+\-.:=@]/g, "_").replace(/^0x/, "") || undefined;
}
