import { type Future, UsageError } from "@pendant/futures";
import { show } from "../arguments.ts";
import { opening } from "../lifetime.ts";
import { IFNAMSIZ } from "./abi.ts";
import { openBus } from "./bus.ts";
import { IsoTp, TransportSocket } from "./iso-tp.ts";
import { planIsoTp } from "./iso-tp-plan.ts";
import { RawSocket } from "./raw-socket.ts";
import type { CanBus, CanOptions, IsoTpOptions, IsoTpSocket } from "./types.ts";

export type * from "./types.ts";

/**
 * Opens a CAN interface that is up. Any number of programs, or of calls in one, can share it, and
 * each receives what the others send.
 *
 * Cancel safety: a dropped open has opened nothing.
 * @throws {DeviceError} of kind `not-found`, `disconnected` if it is down, or `unsupported`.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { openCan } from "@pendant/hal";
 *
 * // Not run: it needs a CAN interface.
 * await using sensor = await openCan("vcan0");
 * await using display = await openCan("vcan0", { filters: [{ id: 0x180, mask: 0x780 }] });
 * await sensor.send({ id: 0x181, data: [21] });
 * assert.equal((await display.receive()).data[0], 21);
 * ```
 */
export function openCan(name: string, options?: CanOptions): Future<CanBus> {
  checkName(name);
  return openBus(options, (subscription, decode) => new RawSocket(name, subscription, decode));
}

/**
 * Opens an ISO-TP (ISO 15765-2) connection, which carries messages longer than a frame, as vehicle
 * diagnostics do. The kernel splits and joins them, and keeps to the protocol's times.
 *
 * Cancel safety: a dropped open has opened nothing.
 * @throws {DeviceError} as `openCan` does.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { timeout, unwrap } from "@pendant/futures";
 * import { openIsoTp } from "@pendant/hal";
 *
 * // Not run: it needs a CAN interface, and an engine controller on its bus.
 * await using engine = await openIsoTp("can0", { sendId: 0x7e0, receiveId: 0x7e8 });
 * await engine.send([0x22, 0xf1, 0x90]); // asks for the VIN
 * const reply = unwrap(await timeout(engine.receive(), 1000));
 * assert.equal(reply[0], 0x62); // a positive response
 * ```
 */
export function openIsoTp(name: string, options: IsoTpOptions): Future<IsoTpSocket> {
  checkName(name);
  const plan = planIsoTp(options);
  return opening(() => new IsoTp(new TransportSocket(name, plan)));
}

/** The kernel would cut a name short at its limit, a NUL or a colon, and open another interface. */
function checkName(name: string): void {
  const isName = typeof name === "string" && /^[^\0:/\s]+$/.test(name);
  if (isName && new TextEncoder().encode(name).length < IFNAMSIZ) return;
  throw new UsageError(`Give the name of a network interface, such as "can0", not ${show(name)}.`);
}
