// Prints NMEA 2000 messages as JSON lines until Ctrl-C: `main.ts [INTERFACE]`. First run
// `ip link set can0 up type can bitrate 250000 restart-ms 100`.
import process from "node:process";
import { openCan } from "@pendant/hal";
import { main } from "@pendant/task";
import { monitor } from "./monitor.ts";

await main(monitor(() => openCan(process.argv[2] ?? "can0"), console));
