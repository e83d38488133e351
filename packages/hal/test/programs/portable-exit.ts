// Uses the port that it is given through @serialport/bindings-cpp, with no timer to help it along.
import { createRequire } from "node:module";
import process from "node:process";
import { openSerial } from "@pendant/hal";
import { forceBinding } from "../../src/serial/portable/binding.ts";
import { withoutPoller } from "../portable-support.ts";

const [path, way] = process.argv.slice(2);
const real = createRequire(import.meta.url)("@serialport/bindings-cpp");
forceBinding(() => way === "binding reads" ? withoutPoller(real) : real);

const port = await openSerial(path, { baudRate: 115200 });
if (way === "idle") console.log((await port.readLine({ timeout: 10 })).status);
else {
  if (way === "bulk") await port.write(new Uint8Array(300_000).fill(10));
  else {
    for (let trip = 0; trip < 50; trip++) {
      await port.writeLine("ping");
      await port.readLine();
    }
  }
  await port.close();
  console.log("done");
}
