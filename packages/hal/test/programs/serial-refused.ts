// Uses a simulated port, then prints why a real one cannot be opened.
import process from "node:process";

if (process.argv[2] === "darwin") Object.defineProperty(process, "platform", { value: "darwin" });
const { DeviceError, openSerial } = await import("@pendant/hal");
const { SimulatedSerial } = await import("@pendant/hal/sim");

await (await new SimulatedSerial().open({ baudRate: 9600 })).close();
await openSerial("/dev/null", { baudRate: 9600 }).catch((error) => {
  if (error instanceof DeviceError) console.log(`${error.kind}: ${error.message}`);
});
