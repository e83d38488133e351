import { openSerial } from "@pendant/hal";
import { formatAddress } from "@pendant/streams/net";
import type { Task } from "@pendant/task";
import { DatagramLines } from "./datagrams.ts";
import type { Lines } from "./feed.ts";
import type { Port } from "./flags.ts";
import type { Targets } from "./targets.ts";

const SERVER_MS = 10_000;

/** Opens what a `--port` names. A UDP port does not hear what `targets` are sent. */
export function* openPort(port: Port, baudRate: number, targets: Targets): Task<Lines> {
  switch (port.kind) {
    case "device":
      return yield* openSerial(port.name, { baudRate });
    case "tcp":
    case "rfc2217": {
      const url = `${port.kind}://${formatAddress(port.address)}`;
      return yield* openSerial(url, { baudRate, serverTimeout: SERVER_MS });
    }
    case "udp":
      return yield* DatagramLines.open(port.name, port.address, targets);
  }
}
