// Frames and filters, to and from the kernel's structs.
import { checkInteger, checkOptions, UsageError } from "@pendant/futures";
import { checkFlag, copyBytes, hex, show } from "../arguments.ts";
import * as abi from "./abi.ts";
import type { CanFilter, CanFrame, CanFrameInit } from "./types.ts";

const { can_id: ID, len: LENGTH, flags: FLAGS, data: DATA } = abi.canfd_frame;
const { CAN_EFF_FLAG, CAN_EFF_MASK, CAN_MAX_DLEN, CAN_RTR_FLAG, CAN_SFF_MASK } = abi;

const KEYS: readonly (keyof CanFrame)[] = [
  "id",
  "data",
  "extended",
  "remote",
  "requestedLength",
  "fd",
  "bitRateSwitch",
  "timestamp",
  "lost",
  "echo",
];
const LONG_FD_LENGTHS = [12, 16, 20, 24, 32, 48, 64];
const NO_DATA = new Uint8Array();

/** Gives an id as the kernel takes it, with the flag that says how long it is. */
export function encodeId(id: number, isExtended: boolean, what: string): number {
  if (!isExtended && id > CAN_SFF_MASK && id <= CAN_EFF_MASK) {
    throw new UsageError(`${what} of ${hex(id)} is longer than 11 bits. Add extended: true.`);
  }
  checkInteger(id, what, 0, isExtended ? CAN_EFF_MASK : CAN_SFF_MASK);
  return isExtended ? id | CAN_EFF_FLAG : id;
}

/** Gives the flags of an FD frame, or undefined for a classic one. */
export function fdFlags(of: Pick<CanFrameInit, "fd" | "bitRateSwitch">): number | undefined {
  const isSwitched = checkFlag(of.bitRateSwitch, "bitRateSwitch");
  if (checkFlag(of.fd, "fd")) return isSwitched ? abi.CANFD_BRS : 0;
  if (isSwitched) throw new UsageError("Only CAN FD has a bitRateSwitch. Add fd: true.");
}

/** Checks a frame, and copies it into a `can_frame` or a `canfd_frame`. */
export function encodeFrame(frame: CanFrameInit): Uint8Array {
  checkOptions(frame as CanFrame ?? null, KEYS, "A CAN frame");
  const { data: given = NO_DATA, requestedLength = 0 } = frame;
  const data = given instanceof Uint8Array ? given : copyBytes(given);
  const flags = fdFlags(frame);
  let id = encodeId(frame.id, checkFlag(frame.extended, "extended"), "A CAN id");
  let { length } = data;
  if (checkFlag(frame.remote, "remote")) {
    if (length > 0 || flags !== undefined) {
      throw new UsageError("A remote frame has no data, and is never FD. Give a requestedLength.");
    }
    id |= CAN_RTR_FLAG;
    length = checkInteger(requestedLength, "requestedLength", 0, CAN_MAX_DLEN);
  } else if (requestedLength !== 0) {
    throw new UsageError("Only a remote frame has a requestedLength. Add remote: true.");
  } else if (length > CAN_MAX_DLEN && (flags === undefined || !LONG_FD_LENGTHS.includes(length))) {
    throw new UsageError(
      `A CAN frame cannot have ${length} bytes. It has up to 8, or with fd: true, also ` +
        `${LONG_FD_LENGTHS.join(", ")}. Pad the data, or split it.`,
    );
  }
  const bytes = new Uint8Array(flags === undefined ? abi.CAN_MTU : abi.CANFD_MTU);
  for (let at = 0; at < 4; at++) bytes[ID + at] = id >> 8 * at;
  bytes[LENGTH] = length;
  bytes[FLAGS] = flags ?? 0;
  bytes.set(data, DATA);
  return bytes;
}

/** The `can_id` of the struct at `at`, with its flags. */
export function idAt(bytes: Uint8Array, at: number): number {
  at += ID;
  return bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
}

/** Decodes the struct of `size` bytes at `at`. An error frame's id is the set of its classes. */
export function decodeFrame(
  bytes: Uint8Array,
  at: number,
  size: number,
  timestamp: number,
  lost: number,
  echo: boolean,
): CanFrame {
  const id = idAt(bytes, at);
  const remote = (id & CAN_RTR_FLAG) !== 0;
  const fd = size === abi.CANFD_MTU;
  const length = bytes[at + LENGTH];
  // For so few bytes, a loop is far cheaper than `slice`.
  const data = new Uint8Array(remote ? 0 : length);
  for (let index = 0; index < data.length; index++) data[index] = bytes[at + DATA + index];
  return {
    id: id & CAN_EFF_MASK,
    data,
    extended: (id & CAN_EFF_FLAG) !== 0,
    remote,
    requestedLength: remote ? length : 0,
    fd,
    bitRateSwitch: fd && (bytes[at + FLAGS] & abi.CANFD_BRS) !== 0,
    timestamp,
    lost,
    echo,
  };
}

/** A filter in the kernel's terms: it passes a frame if `can_id & mask` is `id & mask`. */
export interface KernelFilter {
  readonly id: number;
  readonly mask: number;
}

export function encodeFilters(filters: readonly CanFilter[] | undefined): KernelFilter[] {
  if (filters === undefined) return [{ id: 0, mask: 0 }];
  if (!Array.isArray(filters) || filters.length > abi.CAN_RAW_FILTER_MAX) {
    throw new UsageError(
      `filters must be an array of up to ${abi.CAN_RAW_FILTER_MAX}, not ${show(filters)}.`,
    );
  }
  return filters.map((filter: CanFilter) => {
    checkOptions(filter ?? null, ["id", "mask", "extended"], "A CAN filter");
    const isExtended = checkFlag(filter.extended, "extended");
    const { mask = isExtended ? CAN_EFF_MASK : CAN_SFF_MASK } = filter;
    return {
      id: encodeId(filter.id, isExtended, "A filter's id"),
      mask: encodeId(mask, isExtended, "A filter's mask") | CAN_EFF_FLAG,
    };
  });
}
