import { describe } from "node:test";
import { openSerial } from "@pendant/hal";
import type { Scope, Task } from "@pendant/task";
import { allConformance, type SerialLimits, type SerialRig } from "./conformance/serial.ts";
import { inRealTime } from "./conformance/support.ts";
import { hasClient, needsSer2net, ser2netIn } from "./ser2net.ts";
import { ptyIn } from "./serial-support.ts";

function rigOf(scheme: "tcp" | "rfc2217") {
  return function* (s: Scope): Task<SerialRig> {
    const device = yield* ptyIn(s);
    const { url, stop } = yield* ser2netIn(s, scheme, device.path);
    // ser2net spins, and keeps its client, if a device goes while a write to it is waiting.
    return { device, open: (options) => openSerial(url, options), unplug: () => void stop() };
  };
}

const remote: SerialLimits["remote"] = {
  held: (port) => port.input.queue.size + port["uart"].inbox.size,
  isLost: (port) => port["uart"].failure !== undefined,
  isConnected: (port) => hasClient(Number(new URL(port.path).port)),
  roundTrip: (port) => port.flushSignals(),
};

describe("a port on ser2net, by RFC 2217", needsSer2net, () => {
  allConformance(inRealTime, rigOf("rfc2217"), {
    lacks: ["exact flush"],
    opensSlowly: true,
    remote,
  });
});

describe("a port on ser2net, by plain TCP", needsSer2net, () => {
  allConformance(inRealTime, rigOf("tcp"), {
    lacks: ["settings", "breaks", "locking"],
    opensSlowly: true,
    remote,
  });
});
