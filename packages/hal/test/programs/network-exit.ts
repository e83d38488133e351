// Opens a simulated port and the one that it is given, prints one result, and leaves the port open.
import process from "node:process";

const [url, way, platform, arch] = process.argv.slice(2);
if (platform !== undefined) {
  Object.defineProperties(process, { platform: { value: platform }, arch: { value: arch } });
}
const { DeviceError, openSerial } = await import("@pendant/hal");
const { SimulatedSerial } = await import("@pendant/hal/sim");

await (await new SimulatedSerial().open({ baudRate: 9600 })).close();
try {
  const port = await openSerial(url, { baudRate: 115200 });
  await port.writeLine(way);
  if (way === "signal") console.log((await port.waitForSignalChange()).changed.join());
  else if (way === "flush") console.log((await port.flush({ timeout: 10 })).status);
  else console.log((await port.readLine({ timeout: way === "wait" ? Infinity : 10 })).status);
} catch (error) {
  console.log(error instanceof DeviceError ? `${error.kind}: ${error.message}` : error);
}
