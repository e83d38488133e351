import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import { it } from "node:test";
import { listPorts } from "@pendant/hal";
import { loadSys, replaceSys } from "../src/sys/sys.ts";
import { needsLinux } from "./serial-support.ts";

it("lists UARTs and USB ports from sysfs, and nothing else", needsLinux, async (t) => {
  const root = mkdtempSync(`${tmpdir()}/pendant-`);
  t.after(() => rmSync(root, { recursive: true }));
  const place = (path: string): string => {
    mkdirSync(dirname(root + path), { recursive: true });
    return root + path;
  };
  const device = (path: string, attributes: Record<string, string>) => {
    for (const [name, value] of Object.entries(attributes)) {
      writeFileSync(place(`/sys/devices/${path}/${name}`), `${value}\n`);
    }
  };
  const tty = (path: string, attributes = {}) => {
    device(path, { dev: "0:0", ...attributes });
    symlinkSync(`../../devices/${path}`, place(`/sys/class/tty/${basename(path)}`));
  };

  // Enough to need several reads of the directory.
  for (let number = 0; number < 200; number++) tty(`virtual/tty/tty${number}`);
  tty("virtual/tty/rfcomm0");
  tty("platform/uart/tty/ttyS10", { type: "4" });
  tty("platform/uart/tty/ttyS2", { type: "4" });
  tty("platform/serial8250/tty/ttyS3", { type: "0" });
  device("usb1", { idVendor: "1d6b", idProduct: "0002", serial: "the hub's" });
  device("usb1/1-1", { idVendor: "0403", idProduct: "6011", serial: "FT1", product: "Quad µ" });
  device("usb1/1-1/1-1:1.10", { bInterfaceNumber: "0a" });
  tty("usb1/1-1/1-1:1.10/ttyUSB0/tty/ttyUSB0");
  device("usb1/1-2", { idVendor: "2341", idProduct: "0043", manufacturer: "Arduino" });
  device("usb1/1-2/1-2:1.0", { bInterfaceNumber: "00" });
  tty("usb1/1-2/1-2:1.0/tty/ttyACM0");
  symlinkSync("../../ttyUSB0", place("/dev/serial/by-id/usb-FT1-if0a"));
  for (const link of ["xhci-usbv2-0:2:1.0", "xhci-usb-0:2:1.0"]) {
    symlinkSync("../../ttyACM0", place(`/dev/serial/by-path/${link}`));
  }

  const real = loadSys(root);
  using _ = replaceSys({
    ...real,
    open: (path, flags) => real.open(root + path, flags),
    readlink: (path, into) => real.readlink(root + path, into),
  });
  const plain = { byIdPath: undefined, byPath: undefined, usb: undefined };
  const blank = { serialNumber: undefined, manufacturer: undefined, product: undefined };
  const uno = { vendorId: 0x2341, productId: 0x43, manufacturer: "Arduino", interfaceNumber: 0 };
  const quad = { vendorId: 0x403, productId: 0x6011, serialNumber: "FT1", product: "Quad µ" };
  assert.deepEqual(await listPorts(), [
    { ...plain, path: "/dev/rfcomm0" },
    {
      ...plain,
      path: "/dev/ttyACM0",
      byPath: "/dev/serial/by-path/xhci-usb-0:2:1.0",
      usb: { ...blank, ...uno, location: "1-2" },
    },
    { ...plain, path: "/dev/ttyS2" },
    { ...plain, path: "/dev/ttyS10" },
    {
      path: "/dev/ttyUSB0",
      byIdPath: "/dev/serial/by-id/usb-FT1-if0a",
      byPath: undefined,
      usb: { ...blank, ...quad, interfaceNumber: 10, location: "1-1" },
    },
  ]);
});
