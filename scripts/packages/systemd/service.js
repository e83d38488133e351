// A service that goes wrong in another way in each of its first two lives: `name`
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { keepAlive, notify } from "@pendant/hal/systemd";
import { main, never, scope, sleep } from "@pendant/task";

const file = `/tmp/${process.argv[2]}.lives`;
const life = (existsSync(file) ? Number(readFileSync(file, "utf8")) : 0) + 1;
writeFileSync(file, String(life));

await main(scope(async (s) => {
  let isHealthy = true;
  s.service(keepAlive(() => isHealthy));
  s.defer(() => console.log("service: cleaned up"));
  await notify(`READY=1\nSTATUS=life ${life}\nMAINPID=1`);
  console.log(`service: life ${life}`);
  if (life === 1) {
    await sleep(1.5 * Number(process.env.WATCHDOG_USEC) / 1000);
    console.log("service: outlived the timeout, and now fails its check");
    isHealthy = false;
  } else if (life === 2) {
    console.log("service: stuck");
    for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }
  await never();
}));
