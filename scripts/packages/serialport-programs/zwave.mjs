// Interviews a Z-Wave network, and turns its switch on: `path`
// It sends no statistics, and does not look for ports on the network.
import { mkdtempSync } from "node:fs";
import process from "node:process";
import { SerialPort } from "serialport";
import { Driver } from "zwave-js";

const driver = new Driver(process.argv[2], {
  logConfig: { enabled: false },
  storage: { cacheDir: mkdtempSync("zwave-") },
  features: { softReset: false },
  // Indexing the database of devices takes far longer than the rest.
  testingHooks: { loadConfiguration: false },
});
driver.disableStatistics();
const next = (event) => new Promise((resolve) => driver.once(event, resolve));
driver.on("error", (error) => console.log(error));
await Promise.all([next("all nodes ready"), driver.start()]);

const light = driver.controller.nodes.get(2).commandClasses["Binary Switch"];
await light.set(true);
const { currentValue } = await light.get();
console.log(driver.controller.homeId.toString(16), currentValue, SerialPort.binding.isPendant);
await driver.destroy();
process.exit();
