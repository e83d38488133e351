// Talks to a port that echoes, runs a child, and waits to be stopped.
import { existsSync } from "node:fs";
import process from "node:process";
import { openSerial } from "@pendant/hal";
import { keepAlive, notify } from "@pendant/hal/systemd";
import { openProcess } from "@pendant/streams/process";
import { main, scope } from "@pendant/task";

await main(scope(async (s) => {
  console.log(`pid ${process.pid}, shell ${existsSync("/bin/sh")}`);
  s.service(keepAlive());
  console.log(`notified ${await notify("READY=1")}`);

  const port = s.use(await openSerial("/dev/ttyUSB0", { baudRate: 115200 }));
  await port.writeLine("hello");
  console.log(`echo ${(await port.readLine()).data}`);

  const child = await openProcess("/sleep", ["1000"]);
  s.defer(async () => console.log(`child ended by ${(await child.wait()).signal}`));
  s.use(child);
  console.log("waiting");
  await port.readLine();
}));
