// Reads two lines from a serial port, and has a worker put them in capitals.
import { openPty, openSerial } from "@pendant/hal";
import { main, scope } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";

await main(scope(function* (s) {
  const pool = s.use(
    new WorkerPool<typeof import("./jobs.ts")>(new URL("./jobs.ts", import.meta.url)),
  );
  const device = s.use(yield* openPty());
  const port = s.use(yield* openSerial(device.path, { baudRate: 9600 }));
  yield* device.write("hello\r\nworld\r\n");
  for (let count = 0; count < 2; count++) {
    const line = yield* port.readLine({ timeout: 10_000 });
    if (line.status === "data") console.log(yield* pool.run("shout", line.data));
  }
}));
