// Polls ten registers on each Modbus RTU bus. Their sum is the address to poll next, which lets the
// device check that they were read. Arguments: TIMEOUT PORT...
import process from "node:process";
import { openSerial } from "@pendant/hal";
import { crc16Modbus } from "@pendant/streams/framing";
import { main, scope } from "@pendant/task";

const timeout = Number(process.argv[2]);
const [UNIT, READ_REGISTERS, EXCEPTION] = [1, 0x03, 0x80];

/** Finds a reply or a refusal, and passes over any noise before it. */
function replyFrame(bytes) {
  for (let at = 0; at + 5 <= bytes.length; at++) {
    if (bytes[at] !== UNIT || (bytes[at + 1] & ~EXCEPTION) !== READ_REGISTERS) continue;
    const length = at + 5 + (bytes[at + 1] & EXCEPTION ? 0 : bytes[at + 2]);
    return bytes.length < length ? undefined : { value: bytes.slice(at, length), length };
  }
}

async function readRegisters(port, address, count) {
  const head = Uint8Array.of(UNIT, READ_REGISTERS, address >> 8, address, 0, count);
  const crc = crc16Modbus(head);
  port.discardInput();
  await port.write(Uint8Array.of(...head, crc, crc >> 8));
  const { status, data } = await port.readFrame(replyFrame, { timeout });
  if (status !== "data") throw new Error(status === "timeout" ? "Timed out" : "The port has gone");
  if (crc16Modbus(data) !== 0) throw new Error("CRC error");
  if (data[1] & EXCEPTION) throw new Error(`Modbus exception ${data[2]}`);
  if (data[2] !== 2 * count) throw new Error("Data length error");
  const registers = [];
  for (let at = 3; at < data.length - 2; at += 2) registers.push(data[at] << 8 | data[at + 1]);
  return registers;
}

async function poll(port, bus) {
  for (let address = 0;;) {
    try {
      const registers = await readRegisters(port, address, 10);
      address = registers.reduce((sum, value) => sum + value) % 60_000;
    } catch (error) {
      if (error.message !== "Timed out") throw error;
      console.log(`${bus} is silent`);
    }
  }
}

await main(scope(async (s) => {
  for (const [bus, path] of process.argv.slice(3).entries()) {
    const port = s.use(await openSerial(path, { baudRate: 115200 }));
    s.spawn(() => poll(port, bus));
  }
  console.log(JSON.stringify({ pid: process.pid }));
}));
