import { sleep } from "@pendant/futures";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import type { PortInfo } from "../list-ports.ts";
import type { PortFilter } from "../wait-for-port.ts";
import { type ListedPort, loadBinding } from "./binding.ts";
import { lackError } from "./errors.ts";
import { outcomeOf } from "./promises.ts";

/** The binding has no event for a port that is plugged in. */
const LIST_EVERY_MS = 500;

const PORTS = "the serial ports";

/** The ports that the binding finds, in order of path. */
export function* listPortablePorts(): Steps<PortInfo[]> {
  const listing = loadBinding("list", PORTS).list().catch((cause) => {
    const reason = `${cause.message}. On Linux, @serialport/bindings-cpp needs udevadm for that.`;
    throw new DeviceError({ kind: "io", operation: "list", path: PORTS, reason, cause });
  });
  const { compare } = new Intl.Collator("en", { numeric: true });
  const listed = (yield outcomeOf(listing)) as ListedPort[];
  return listed.map(infoOf).sort((a, b) => compare(a.path, b.path));
}

/** Lists the ports again and again, until one of them `matches`. */
export function* waitForPortablePort(
  { byPath }: PortFilter,
  matches: (port: PortInfo) => boolean,
): Steps<PortInfo> {
  if (byPath !== undefined) throw lackError("wait for", byPath, "list links by path");
  for (;; yield sleep(LIST_EVERY_MS)) {
    const port = (yield* listPortablePorts()).find(matches);
    if (port !== undefined) return port;
  }
}

function infoOf(port: ListedPort): PortInfo {
  const { path, vendorId, productId, serialNumber, manufacturer, pnpId } = port;
  // As Windows and udev write it.
  const [, windows, udev] = /&MI_([\da-f]{2})|-if([\da-f]{2})(?:-|$)/i.exec(pnpId ?? "") ?? [];
  const interfaceNumber = windows ?? udev;
  return {
    path,
    byIdPath: pnpId && path.startsWith("/dev/") ? `/dev/serial/by-id/${pnpId}` : undefined,
    byPath: undefined,
    usb: !vendorId || !productId ? undefined : {
      vendorId: parseInt(vendorId, 16),
      productId: parseInt(productId, 16),
      serialNumber,
      manufacturer,
      product: undefined,
      interfaceNumber: interfaceNumber === undefined ? undefined : parseInt(interfaceNumber, 16),
      location: port.locationId,
    },
  };
}
