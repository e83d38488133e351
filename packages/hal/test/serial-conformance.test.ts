import { describe, it } from "node:test";
import { openPty, openSerial } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { conformance } from "@pendant/streams/testing";
import { run, Scope, type Task } from "@pendant/task";
import { serialConformance, type SerialRig } from "./conformance/serial.ts";
import { inRealTime, inSimulatedTime, type TaskTest } from "./conformance/support.ts";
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

function checkAll(test: TaskTest, makeRig: (s: Scope) => Task<SerialRig>): void {
  serialConformance(test, makeRig);
  for (const direction of ["from the device", "to the device"]) {
    const isInbound = direction === "from the device";
    const open = async () => {
      const s = new Scope();
      const { device, open, unplug } = await run(makeRig(s));
      const port = await open({ baudRate: 50_000_000, flowControl: "hardware" });
      const [reader, writer] = isInbound ? [port, device] : [device, port];
      return { reader, writer, sever: unplug, close: () => s.join() };
    };
    describe(`as a stream ${direction}`, () => {
      for (const check of conformance({ open, ends: false, breakable: isInbound })) {
        it(check.name, check.run);
      }
    });
  }
}

describe("a port on a pseudo-terminal", needsLinux, () => checkAll(inRealTime, pseudoTerminal));
describe("a simulated port", () => checkAll(inSimulatedTime, simulation));
