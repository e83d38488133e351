import { describe } from "node:test";
import { openPty, openSerial } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import type { Scope, Task } from "@pendant/task";
import { allConformance, type SerialRig } from "./conformance/serial.ts";
import { inRealTime, inSimulatedTime } from "./conformance/support.ts";
import { needsLinux } from "./serial-support.ts";

function* pseudoTerminal(s: Scope): Task<SerialRig> {
  const device = yield* openPty();
  s.defer(() => device.abort());
  return {
    device,
    open: (options) => openSerial(device.path, options),
    unplug: () => device.abort(),
  };
}

// deno-lint-ignore require-yield
function* simulation(s: Scope): Task<SerialRig> {
  const serial = s.use(new SimulatedSerial());
  return {
    device: serial.device,
    open: (options) => serial.open(options),
    unplug: () => serial.unplug(),
  };
}

describe(
  "a port on a pseudo-terminal",
  needsLinux,
  () => allConformance(inRealTime, pseudoTerminal),
);
describe("a simulated port", () => allConformance(inSimulatedTime, simulation));
