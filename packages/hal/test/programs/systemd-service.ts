// Prints what `notify` gives, or why it fails. Its `keepAlive` is never cancelled if it is "idle".
import process from "node:process";
import { keepAlive, notify } from "@pendant/hal/systemd";
import { run } from "@pendant/task";

if (process.argv[2] === "idle") void run(keepAlive());
console.log(await notify("READY=1").catch((error) => `${error.kind}: ${error.message}`));
