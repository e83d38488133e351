// Follows satellite receivers, and says when one falls silent. Arguments: TIMEOUT PORT...
import { once } from "node:events";
import process from "node:process";
import { ReadlineParser, SerialPort } from "serialport";
import { trackFixes } from "./fixes.mjs";
import { unstall } from "./unstall.mjs";

const timeout = Number(process.argv[2]);

for (const [receiver, path] of process.argv.slice(3).entries()) {
  const port = new SerialPort({ path, baudRate: 230400 });
  await once(port, "open");
  unstall(port);
  const track = trackFixes(receiver);
  const silence = setInterval(() => console.log(`${receiver} is silent`), timeout);
  port.on("close", () => clearInterval(silence));
  port.pipe(new ReadlineParser({ delimiter: "\r\n" })).on("data", (line) => {
    silence.refresh();
    track(line);
  });
}
console.log(JSON.stringify({ pid: process.pid }));
