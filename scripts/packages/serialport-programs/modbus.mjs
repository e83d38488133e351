// Reads and writes the registers of examples/serial/modbus-server.c.
import process from "node:process";
import ModbusRTU from "modbus-serial";

const client = new ModbusRTU();
await client.connectRTUBuffered(process.argv[2], { baudRate: 19200 });
client.setID(17);
client.setTimeout(20_000);
console.log((await client.readHoldingRegisters(4, 3)).data.join());
await client.writeRegisters(150, [0xffff, 0x0d0a, 0x1113]);
console.log((await client.readHoldingRegisters(28, 125)).data.slice(-4).join());
await client.readHoldingRegisters(199, 2).catch((error) => console.log(error.modbusCode));
await new Promise((resolve) => client.close(resolve));
