// zwave-js's own mock of a controller with one switch, on the standard streams. Its `MockServer` is
// not used, since that announces itself on the network.
import process from "node:process";
import { CommandClasses } from "@zwave-js/core";
import { ZWaveSerialFrameType } from "@zwave-js/serial";
import { createAndOpenMockedZWaveSerialPort } from "@zwave-js/serial/mock";
import { MockController, MockNode } from "@zwave-js/testing";
import {
  createDefaultMockControllerBehaviors,
  createDefaultMockNodeBehaviors,
} from "zwave-js/Testing";

const { serial, port: mockPort } = await createAndOpenMockedZWaveSerialPort();
const controller = await MockController.create({
  homeId: 0x7e570001,
  ownNodeId: 1,
  mockPort,
  serial,
});
controller.defineBehavior(...createDefaultMockControllerBehaviors());
const capabilities = { commandClasses: [CommandClasses["Binary Switch"]] };
const node = await MockNode.create({ id: 2, controller, capabilities });
controller.addNode(node);
node.defineBehavior(...createDefaultMockNodeBehaviors());

// The mock takes one frame at a time: a single byte, or a 1 and then a length.
const input = [];
const frameLength = () => input[0] === 1 ? input[1] + 2 : 1;
process.stdin.on("data", (chunk) => {
  input.push(...chunk);
  while (input.length >= frameLength()) {
    serial.writeAsync(Uint8Array.from(input.splice(0, frameLength())));
  }
});
console.error("ready");
for await (const { type, data } of serial.readable) {
  if (type !== ZWaveSerialFrameType.SerialAPI) continue;
  process.stdout.write(typeof data === "number" ? Uint8Array.of(data) : data);
}
