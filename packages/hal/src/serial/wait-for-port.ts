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
import { DirectoryWatch } from "../sys/inotify.ts";
import { loadSys, type Sys } from "../sys/sys.ts";
import { DEVICES, type PortInfo, readPorts } from "./list-ports.ts";
import { usesBinding } from "./portable/binding.ts";
import { waitForPortablePort } from "./portable/ports.ts";

/** Which USB port is meant. A port must match all that is given, and something must be. */
export interface PortFilter {
  /** Such as 0x0403. */
  readonly vendorId?: number;
  /** Such as 0x6001. */
  readonly productId?: number;
  /** The whole of it, in the same case. */
  readonly serialNumber?: string;
  /** Chooses among the ports of an adapter or modem that has several. */
  readonly interfaceNumber?: number;
}

const KEYS = ["vendorId", "productId", "serialNumber", "interfaceNumber"] as const;

type Criterion = readonly [key: keyof PortFilter, value: number | string];

class PortWait extends Future<PortInfo> {
  private readonly criteria: readonly Criterion[];
  private directory: DirectoryWatch | undefined = undefined;
  private reason = "";

  constructor(criteria: readonly Criterion[]) {
    super();
    this.criteria = criteria;
  }

  protected poll(cx: Context): Poll<PortInfo> {
    const sys = loadSys(DEVICES);
    const isFirst = this.directory === undefined;
    // The watch comes before the first look, so that nothing slips in between.
    this.directory ??= new DirectoryWatch(sys, DEVICES);
    const port = this.directory.takeChanges() || isFirst ? this.find(sys) : undefined;
    if (port === undefined) {
      this.directory.wait(cx, this.reason);
      return PENDING;
    }
    this.abandon();
    return port;
  }

  protected override abandon(): void {
    this.directory?.cancel();
    this.directory?.close();
    this.directory = undefined;
  }

  private find(sys: Sys): PortInfo | undefined {
    this.reason = `a serial port with ${this.criteria.map(describe).join(", ")}`;
    for (const port of readPorts(sys)) {
      if (!matches(port, this.criteria)) continue;
      const result = sys.access(port.path);
      if (result === 0) return port;
      if (result !== -ERRNO.ENOENT) this.reason = `permission to open ${port.path}`;
    }
    return undefined;
  }
}

function matches(port: PortInfo, criteria: readonly Criterion[]): boolean {
  return criteria.every(([key, value]) => port.usb?.[key] === value);
}

function describe([key, value]: Criterion): string {
  return `${key} ${key.endsWith("Id") ? `0x${value.toString(16).padStart(4, "0")}` : show(value)}`;
}

function toCriteria(filter: PortFilter): Criterion[] {
  checkOptions(filter, KEYS, "waitForPort");
  const criteria = KEYS.flatMap((key): Criterion[] => {
    const value = filter?.[key];
    if (value === undefined) return [];
    if (key !== "serialNumber") return [[key, checkInteger(value as number, key, 0, 0xffff)]];
    if (typeof value === "string") return [[key, value]];
    throw new UsageError(`serialNumber must be a string, not ${show(value)}.`);
  });
  if (criteria.length > 0) return criteria;
  throw new UsageError(`waitForPort needs at least one of ${KEYS.join(", ")}. See listPorts().`);
}

/**
 * Waits until a matching USB port is there and this process has permission to open it, which udev
 * gives a moment after the port appears. Of several, it gives the first by path. It never opens the
 * port, since that resets some boards, and so cannot tell whether another program holds it.
 *
 * Cancel safety: it only looks, and a dropped wait leaves nothing open.
 * @throws {UsageError} if the filter is empty, or a key is unknown or out of range.
 * @throws {DeviceError} if this platform or runtime cannot reach devices, or watch `/dev`.
 * @example
 * ```ts
 * import { timeout } from "@pendant/futures";
 * import { waitForPort } from "@pendant/hal";
 * const found = await timeout(waitForPort({ vendorId: 0x0403, productId: 0x6001 }), 10);
 * console.log(found.ok ? found.value.path : found.error.message);
 * ```
 */
export function waitForPort(filter: PortFilter): Future<PortInfo> {
  const criteria = toCriteria(filter);
  if (!usesBinding()) return new PortWait(criteria);
  return new Stepper(() => waitForPortablePort((port) => matches(port, criteria)));
}
