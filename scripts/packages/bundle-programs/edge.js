// A serial port, a pool, a worker stream and, given the number of a bus, a memory chip on I2C.
import process from "node:process";
import { pathToFileURL } from "node:url";
import { openI2c, openPty, openSerial } from "@pendant/hal";
import { workerReader } from "@pendant/streams/worker";
import { main, scope } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";

const jobs = new URL("./jobs.js", import.meta.url ?? pathToFileURL(__filename));

void main(scope(async (s) => {
  const device = s.use(await openPty());
  const port = s.use(await openSerial(device.path, { baudRate: 9600 }));
  await device.writeLine("hello");
  const results = [
    await s.use(new WorkerPool(jobs)).run("shout", (await port.readLine()).data),
    (await s.use(workerReader(jobs, { name: "sensor" })).readLine()).data,
  ];
  if (process.argv[2] !== undefined) {
    const chip = s.use(await openI2c(Number(process.argv[2]))).device(0x50);
    await chip.writeRegisters(0x10, [1, 2, 3]);
    results.push(...await chip.readRegisters(0x10, 3));
  }
  console.log(results.join(" "));
}));
