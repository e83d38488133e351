// Where hal has no back end, it opens ports through the project's @serialport/bindings-cpp.
import assert from "node:assert/strict";
import process from "node:process";
import { openPty, openSerial } from "@pendant/hal";
import { main, scope } from "@pendant/task";
import "@serialport/bindings-cpp";

await main(scope(async (s) => {
  const device = s.use(await openPty());
  Object.defineProperty(process, "arch", { value: "arm" });
  const port = s.use(await openSerial(device.path, { baudRate: 9600 }));
  await port.writeLine("ping");
  assert.equal((await device.readLine()).data, "ping");
  await device.writeLine("pong");
  assert.equal((await port.readLine()).data, "pong");
}));
console.log("passed");
