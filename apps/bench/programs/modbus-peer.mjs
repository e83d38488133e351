// Polls ten registers on each Modbus RTU bus. Their sum is the address to poll next, which lets the
// device check that they were read. Arguments: TIMEOUT PORT...
import process from "node:process";
import ModbusRTU from "modbus-serial";
import { unstall } from "./unstall.mjs";

const timeout = Number(process.argv[2]);

async function poll(client, bus) {
  for (let address = 0;;) {
    try {
      const { data: registers } = await client.readHoldingRegisters(address, 10);
      address = registers.reduce((sum, value) => sum + value) % 60_000;
    } catch (error) {
      if (error.errno !== "ETIMEDOUT") throw error;
      console.log(`${bus} is silent`);
    }
  }
}

for (const [bus, path] of process.argv.slice(3).entries()) {
  const client = new ModbusRTU();
  await client.connectRTUBuffered(path, { baudRate: 115200 });
  unstall(client._port._client);
  client.setID(1);
  client.setTimeout(timeout);
  void poll(client, bus);
}
console.log(JSON.stringify({ pid: process.pid }));
