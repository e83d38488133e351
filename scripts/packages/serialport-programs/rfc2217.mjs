// Keys a transmitter with RTS around a message, which comes back: `url`
import process from "node:process";
import { openSerial } from "@pendant/hal";

const port = await openSerial(process.argv[2], { baudRate: 57600, parity: "even" });
for (const byte of [0xff, 0x0d]) {
  port.setSignals({ rts: true });
  await port.write(Uint8Array.of(byte));
  port.setSignals({ rts: false });
  await port.flushSignals();
}
const { data } = await port.readExact(2);
// The server's port has RTS wired to CTS, whose change it would report only a second later.
const lines = process.argv[2].includes("poll_modem") ? [(await port.readSignals()).cts] : [];
console.log([...data, ...lines].join(" "));
await port.close();
