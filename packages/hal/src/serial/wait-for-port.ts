import { posix } from "node:path";
import {
  checkInteger,
  checkOptions,
  type Context,
  Future,
  PENDING,
  type Poll,
  UsageError,
} from "@pendant/futures";
import { show } from "../arguments.ts";
import { Stepper } from "../steps.ts";
import { ERRNO } from "../sys/errno.ts";
import { loadSys, type Sys } from "../sys/sys.ts";
import { FolderChain } from "./folder-chain.ts";
import { BY_PATH, DEVICES, type PortInfo, readPorts, targetOf } from "./list-ports.ts";
import { usesBinding } from "./portable/binding.ts";
import { waitForPortablePort } from "./portable/ports.ts";

/** Which port is meant. A port must match all that is given, and something must be. */
export interface PortFilter {
  /** Such as 0x0403. */
  readonly vendorId?: number;
  /** Such as 0x6001. */
  readonly productId?: number;
  /** The whole of it, in the same case. */
  readonly serialNumber?: string;
  /** Chooses among the ports of an adapter or modem that has several. */
  readonly interfaceNumber?: number;
  /** Where the adapter is plugged in, as in `UsbInfo`, such as "1-2.3". */
  readonly location?: string;
  /** Any of the port's links under /dev/serial/by-path, in full. */
  readonly byPath?: string;
}

const KEYS = [
  "vendorId",
  "productId",
  "serialNumber",
  "interfaceNumber",
  "location",
  "byPath",
] as const;
const NUMBERS: readonly (keyof PortFilter)[] = ["vendorId", "productId", "interfaceNumber"];

/** udev makes a link, and the folders for it, after the last change that it makes in /dev. */
const LINK_FOLDERS = [DEVICES, posix.dirname(BY_PATH), BY_PATH];

class PortWait extends Future<PortInfo> {
  private readonly filter: PortFilter;
  private folders: FolderChain | undefined = undefined;
  private reason = "";

  constructor(filter: PortFilter) {
    super();
    this.filter = filter;
  }

  protected poll(cx: Context): Poll<PortInfo> {
    const sys = loadSys(DEVICES);
    this.folders ??= new FolderChain(sys, this.filter.byPath ? LINK_FOLDERS : [DEVICES]);
    const port = this.folders.takeChanges() ? this.find(sys) : undefined;
    if (port === undefined) {
      this.folders.wait(cx, this.reason);
      return PENDING;
    }
    this.abandon();
    return port;
  }

  protected override abandon(): void {
    this.folders?.close();
  }

  private find(sys: Sys): PortInfo | undefined {
    const { byPath, ...usb } = this.filter;
    this.reason = `a serial port with ${Object.entries(this.filter).map(describe).join(", ")}`;
    for (const port of readPorts(sys)) {
      if (!matches(port, usb) || byPath && targetOf(sys, byPath) !== port.path) continue;
      const result = sys.access(port.path);
      if (result === 0) return port;
      if (result !== -ERRNO.ENOENT) this.reason = `permission to open ${port.path}`;
    }
    return undefined;
  }
}

function matches({ usb }: PortInfo, filter: Omit<PortFilter, "byPath">): boolean {
  return Object.entries(filter).every(([key, value]) =>
    usb?.[key as keyof typeof filter] === value
  );
}

function describe([key, value]: [string, number | string]): string {
  return `${key} ${key.endsWith("Id") ? `0x${value.toString(16).padStart(4, "0")}` : show(value)}`;
}

/** Gives a copy that has only the keys with a value. */
function checkFilter(filter: PortFilter): PortFilter {
  checkOptions(filter, KEYS, "waitForPort");
  const keys = KEYS.filter((key) => filter?.[key] !== undefined);
  if (keys.length === 0) {
    throw new UsageError(`waitForPort needs at least one of ${KEYS.join(", ")}. See listPorts().`);
  }
  for (const key of keys) {
    const value = filter[key];
    if (NUMBERS.includes(key)) checkInteger(value as number, key, 0, 0xffff);
    else if (typeof value !== "string") {
      throw new UsageError(`${key} must be a string, not ${show(value)}.`);
    }
  }
  if (filter.byPath !== undefined && posix.dirname(filter.byPath) !== BY_PATH) {
    throw new UsageError(`byPath must be a link in ${BY_PATH}, not ${show(filter.byPath)}.`);
  }
  return Object.fromEntries(keys.map((key) => [key, filter[key]]));
}

/**
 * Waits until a matching port is there and this process has permission to open it, which udev
 * gives a moment after the port appears. Of several, it gives the first by path. It never opens the
 * port, since that resets some boards, and so cannot tell whether another program holds it.
 *
 * Cancel safety: it only looks, and a dropped wait leaves nothing open.
 * @throws {UsageError} if the filter is empty, or a key is unknown or out of range.
 * @throws {DeviceError} if this platform or runtime cannot reach devices, or watch `/dev`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { timeout } from "@pendant/futures";
 * import { waitForPort } from "@pendant/hal";
 *
 * const found = await timeout(waitForPort({ vendorId: 0x0403, serialNumber: "METER-1" }), 10);
 * assert(!found.ok); // No such adapter is plugged in.
 * assert.match(found.error.message, /a serial port with vendorId 0x0403/);
 * ```
 */
export function waitForPort(filter: PortFilter): Future<PortInfo> {
  const wanted = checkFilter(filter);
  if (!usesBinding()) return new PortWait(wanted);
  return new Stepper(() => waitForPortablePort(wanted, (port) => matches(port, wanted)));
}
