import { describe } from "node:test";
import { openSerial } from "@pendant/hal";
import type { Scope, Task } from "@pendant/task";
import { forceBinding } from "../src/serial/portable/binding.ts";
import { allConformance, type SerialRig } from "./conformance/serial.ts";
import { inRealTime } from "./conformance/support.ts";
import { needsNodeOnLinux } from "./portable-support.ts";
import { ptyIn } from "./serial-support.ts";

function* pseudoTerminal(s: Scope): Task<SerialRig> {
  s.use(forceBinding());
  const device = yield* ptyIn(s);
  return {
    device,
    open: (options) => openSerial(device.path, options),
    unplug: () => device.abort(),
  };
}

describe("a port on @serialport/bindings-cpp", needsNodeOnLinux, () => {
  allConformance(inRealTime, pseudoTerminal, { lacks: ["early input"], opensSlowly: true });
});
