// Opens what is not a pseudo-terminal, so that a thread makes the calls, and must then end by itself.
import process from "node:process";
import { timeout } from "@pendant/futures";
import { openSerial } from "@pendant/hal";

const open = () => openSerial("/dev/null", { baudRate: 9600 }).catch((error) => error.kind);

if (process.argv[2] === "dropped") {
  await timeout(openSerial("/dev/null", { baudRate: 9600 }), 0).catch(() => {});
}
if (process.argv[2] === "fake-timers") Object.assign(globalThis, { setTimeout: () => 1 });
console.log(await open());
