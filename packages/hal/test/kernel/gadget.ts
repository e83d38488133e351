// A USB device made inside the guest, on dummy_hcd, so that a test can play both of its ends.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { openSerial, type SerialPort } from "@pendant/hal";
import { fromPromise, type Scope, type Task } from "@pendant/task";
import { O_NONBLOCK, O_RDWR } from "../../src/sys/constants.ts";
import { loadSys } from "../../src/sys/sys.ts";
import { probedPort, until } from "./guest.ts";

const ROOT = "/sys/kernel/config/usb_gadget/pendant";
const LINK = `${ROOT}/configs/c.1/serial`;
const VENDOR = "1d6b";
const KINDS = {
  cdc_acm: { product: "7001", usbFunction: "acm.0", prefix: "ttyACM" },
  option1: { product: "7002", usbFunction: "gser.0", prefix: "ttyUSB" },
  generic: { product: "7003", usbFunction: "gser.0", prefix: "ttyUSB" },
};

export type GadgetDriver = keyof typeof KINDS;

export interface Gadget {
  /** The host's end. */
  readonly path: string;
  /** The device's end. It takes nothing from the host while it is not open. */
  readonly devicePath: string;
}

let plugged: string | undefined;

/** Plugs in a device that `driver` takes. */
export async function plugGadget(driver: GadgetDriver): Promise<Gadget> {
  const folder = makeFunction(KINDS[driver].usbFunction);
  const path = await plug(driver, folder);
  return { path, devicePath: `/dev/ttyGS${Number(fs.readFileSync(`${folder}/port_num`, "utf8"))}` };
}

/** A modem that answers a request of its driver's only when the test lets it. */
export interface SlowModem extends Disposable {
  readonly path: string;
  isAnswering: boolean;
  /** What it has been told to make of DTR (1) and RTS (2), in order. */
  readonly lines: number[];
}

/** From linux/usb/functionfs.h. */
const FFS = { descriptorsMagic: 3, stringsMagic: 2, fullAndHighSpeed: 3, eventSize: 12, setup: 4 };

/** Plugs in one that `option1` takes. Unplug it before disposing it. */
export async function plugSlowModem(): Promise<SlowModem> {
  const folder = makeFunction("ffs.modem");
  if (!fs.existsSync("/modem/ep0")) {
    fs.mkdirSync("/modem");
    execFileSync("mount", ["-t", "functionfs", "modem", "/modem"]);
  }
  const sys = loadSys("/modem");
  const fd = sys.open("/modem/ep0", O_RDWR | O_NONBLOCK);
  const words = (...values: number[]) => new Uint8Array(Uint32Array.from(values).buffer);
  // A vendor's interface with two bulk endpoints, of 64 bytes at full speed and 512 at high speed.
  const descriptors = [[64, 0], [0, 2]].flatMap((size) => [
    ...[9, 4, 0, 0, 2, 0xff, 0, 0, 0],
    ...[0x81, 0x02].flatMap((address) => [7, 5, address, 2, ...size, 0]),
  ]);
  const header = words(FFS.descriptorsMagic, 20 + descriptors.length, FFS.fullAndHighSpeed, 3, 3);
  assert.ok(sys.write(fd, Uint8Array.of(...header, ...descriptors)) > 0);
  assert.ok(sys.write(fd, words(FFS.stringsMagic, 16, 0, 0)) > 0);
  const path = await plug("option1", folder);
  const timer = setInterval(() => {
    const event = new Uint8Array(FFS.eventSize);
    if (!modem.isAnswering || sys.read(fd, event) <= 0 || event[8] !== FFS.setup) return;
    modem.lines.push(event[2]);
    // A second read acknowledges it.
    sys.read(fd, event.subarray(0, 0));
  }, 5);
  const dispose = () => (clearInterval(timer), void sys.close(fd));
  const modem: SlowModem = { path, isAnswering: true, lines: [], [Symbol.dispose]: dispose };
  return modem;
}

function makeFunction(name: string): string {
  const folder = `${ROOT}/functions/${name}`;
  for (const path of [ROOT, `${ROOT}/configs/c.1`, folder]) {
    if (!fs.existsSync(path)) fs.mkdirSync(path);
  }
  return folder;
}

async function plug(driver: GadgetDriver, folder: string): Promise<string> {
  const { product, prefix } = KINDS[driver];
  fs.writeFileSync(`${ROOT}/idVendor`, `0x${VENDOR}`);
  fs.writeFileSync(`${ROOT}/idProduct`, `0x${product}`);
  if (driver !== "cdc_acm") {
    fs.writeFileSync(`/sys/bus/usb-serial/drivers/${driver}/new_id`, `${VENDOR} ${product}`);
  }
  fs.symlinkSync(folder, LINK);
  fs.writeFileSync(`${ROOT}/UDC`, "dummy_udc.0");
  return plugged = await probedPort(prefix);
}

/** Pulls it out, and waits until its device file has gone. */
export async function unplugGadget(): Promise<void> {
  const path = plugged;
  if (path === undefined) return;
  plugged = undefined;
  fs.writeFileSync(`${ROOT}/UDC`, "\n");
  fs.unlinkSync(LINK);
  await until(() => !fs.existsSync(path));
}

/** Plugs one in for the length of a scope. */
export function* gadgetIn(s: Scope, driver: GadgetDriver): Task<Gadget> {
  s.defer(unplugGadget);
  return yield* fromPromise(() => plugGadget(driver));
}

/** Opens the device's end for the length of a scope. */
export function* deviceOf(s: Scope, { devicePath }: Gadget): Task<SerialPort> {
  const device = yield* openSerial(devicePath, { baudRate: 115_200 });
  s.defer(function* () {
    device.abort();
    yield* device.close();
  });
  return device;
}
