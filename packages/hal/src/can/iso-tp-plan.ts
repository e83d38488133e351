import { checkInteger, checkOptions, UsageError } from "@pendant/futures";
import { checkByte, checkFlag } from "../arguments.ts";
import { Struct } from "../sys/struct.ts";
import * as abi from "./abi.ts";
import { encodeId, fdFlags } from "./frames.ts";
import type { SocketPlan } from "./kernel-socket.ts";
import type { IsoTpOptions } from "./types.ts";

const KEYS: readonly (keyof IsoTpOptions)[] = [
  "sendId",
  "receiveId",
  "extended",
  "padding",
  "blockSize",
  "separationTime",
  "address",
  "fd",
  "bitRateSwitch",
];

/** Checks the options of `openIsoTp`, and puts them in the kernel's terms. */
export function planIsoTp(options: IsoTpOptions): SocketPlan {
  checkOptions(options ?? null, KEYS, "openIsoTp");
  return {
    type: abi.SOCK_DGRAM,
    protocol: abi.CAN_ISOTP,
    address: addressOf(options),
    options: [
      [abi.SOL_CAN_ISOTP, abi.CAN_ISOTP_OPTS, generalOptions(options)],
      [abi.SOL_CAN_ISOTP, abi.CAN_ISOTP_RECV_FC, flowControl(options)],
      [abi.SOL_CAN_ISOTP, abi.CAN_ISOTP_LL_OPTS, linkLayer(options)],
    ],
  };
}

function addressOf({ sendId, receiveId, extended }: IsoTpOptions): Struct {
  const isExtended = checkFlag(extended, "extended");
  const address = new Struct(abi.sockaddr_can.sizeof)
    .setU32(abi.sockaddr_can["can_addr.tp.tx_id"], encodeId(sendId, isExtended, "A sendId"))
    .setU32(abi.sockaddr_can["can_addr.tp.rx_id"], encodeId(receiveId, isExtended, "A receiveId"));
  if (sendId !== receiveId) return address;
  throw new UsageError("sendId and receiveId must differ: each end has an id of its own.");
}

function generalOptions({ padding = 0xcc, address }: IsoTpOptions): Uint8Array {
  const layout = abi.can_isotp_options;
  const struct = new Struct(layout.sizeof);
  let flags = 0;
  if (padding !== false) {
    flags |= abi.CAN_ISOTP_TX_PADDING;
    struct.bytes[layout.txpad_content] = checkByte(padding, "padding, if it is not false,");
  }
  if (address !== undefined) {
    checkOptions(address, ["send", "receive"], "address");
    flags |= abi.CAN_ISOTP_EXTEND_ADDR | abi.CAN_ISOTP_RX_EXT_ADDR;
    struct.bytes[layout.ext_address] = checkByte(address.send, "address.send");
    struct.bytes[layout.rx_ext_address] = checkByte(address.receive, "address.receive");
  }
  return struct.setU32(layout.flags, flags).bytes;
}

function flowControl({ blockSize = 0, separationTime: ms = 0 }: IsoTpOptions): Uint8Array {
  const layout = abi.can_isotp_fc_options;
  const { bytes } = new Struct(layout.sizeof);
  bytes[layout.bs] = checkByte(blockSize, "blockSize");
  // The codes from 0xf1 to 0xf9 are tenths of a millisecond.
  const tenths = [1, 2, 3, 4, 5, 6, 7, 8, 9].find((count) => count / 10 === ms);
  bytes[layout.stmin] = tenths === undefined
    ? checkInteger(ms, "separationTime, if it is not one of 0.1 to 0.9,", 0, 127)
    : 0xf0 + tenths;
  return bytes;
}

function linkLayer(options: IsoTpOptions): Uint8Array {
  const layout = abi.can_isotp_ll_options;
  const { bytes } = new Struct(layout.sizeof);
  const flags = fdFlags(options);
  bytes[layout.mtu] = flags === undefined ? abi.CAN_MTU : abi.CANFD_MTU;
  bytes[layout.tx_dl] = flags === undefined ? abi.CAN_MAX_DLEN : abi.CANFD_MAX_DLEN;
  bytes[layout.tx_flags] = flags ?? 0;
  return bytes;
}
