// Follows satellite receivers, and says when one falls silent. Arguments: TIMEOUT PORT...
import process from "node:process";
import { openSerial } from "@pendant/hal";
import { main, scope } from "@pendant/task";
import { trackFixes } from "./fixes.mjs";

const timeout = Number(process.argv[2]);

await main(scope(async (s) => {
  for (const [receiver, path] of process.argv.slice(3).entries()) {
    const port = s.use(await openSerial(path, { baudRate: 230400 }));
    const track = trackFixes(receiver);
    s.spawn(async () => {
      for await (const line of port.lines({ timeout })) {
        if (line.status === "timeout") console.log(`${receiver} is silent`);
        else if (!line.fragment) track(line.data);
      }
    });
  }
  console.log(JSON.stringify({ pid: process.pid }));
}));
