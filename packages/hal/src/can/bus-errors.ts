import * as abi from "./abi.ts";
import type { CanBusError, CanBusErrorKind, CanFrame } from "./types.ts";

/** Where an error frame's data has the controller's status, and its counters. */
export const [STATUS, TRANSMIT_ERRORS, RECEIVE_ERRORS] = [1, 6, 7];

/** For each kind, its class in an error frame's id, and any bits of the status that mark it. */
export const SIGNS: Record<Exclude<CanBusErrorKind, "other">, readonly [number, number?]> = {
  "send-timeout": [abi.CAN_ERR_TX_TIMEOUT],
  "lost-arbitration": [abi.CAN_ERR_LOSTARB],
  "protocol": [abi.CAN_ERR_PROT],
  "transceiver": [abi.CAN_ERR_TRX],
  "no-acknowledge": [abi.CAN_ERR_ACK],
  "overflow": [abi.CAN_ERR_CRTL, abi.CAN_ERR_CRTL_RX_OVERFLOW | abi.CAN_ERR_CRTL_TX_OVERFLOW],
  "active": [abi.CAN_ERR_CRTL, abi.CAN_ERR_CRTL_ACTIVE],
  "warning": [abi.CAN_ERR_CRTL, abi.CAN_ERR_CRTL_RX_WARNING | abi.CAN_ERR_CRTL_TX_WARNING],
  "passive": [abi.CAN_ERR_CRTL, abi.CAN_ERR_CRTL_RX_PASSIVE | abi.CAN_ERR_CRTL_TX_PASSIVE],
  "bus-off": [abi.CAN_ERR_BUSOFF],
  "restarted": [abi.CAN_ERR_RESTARTED],
};

/** One error frame can report several things. Causes come before the state that they led to. */
export function decodeErrors({ id, data, timestamp, lost }: CanFrame): CanBusError[] {
  const kinds = Object.entries(SIGNS)
    .filter(([, [group, status]]) => id & group && (status === undefined || data[STATUS] & status))
    .map(([kind]) => kind as CanBusErrorKind);
  const counters = id & abi.CAN_ERR_CNT
    ? { transmit: data[TRANSMIT_ERRORS], receive: data[RECEIVE_ERRORS] }
    : undefined;
  return (kinds.length > 0 ? kinds : ["other" as const])
    .map((kind, index) => ({ kind, counters, data, timestamp, lost: index === 0 ? lost : 0 }));
}
