// Leaves a port whose device takes nothing, by an exit during its open or close.
import process from "node:process";
import { openSerial } from "../../src/serial/mod.ts";

const [way, path] = process.argv.slice(2);

if (way === "open") setTimeout(() => process.exit(0), 1000);
const port = await openSerial(path, { baudRate: 115_200, closeTimeout: Infinity });
await port.writeLine("stalled");
await port.flush({ timeout: 50 });
await port.close({ timeout: 50 });
process.exit(way === "close" ? 0 : 1);
