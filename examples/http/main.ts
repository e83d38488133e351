// Answers each request with the next load average, until Ctrl-C: `main.ts [PORT]`
import { loadavg } from "node:os";
import process from "node:process";
import { BroadcastValueProvider } from "@pendant/futures";
import { main, scope, sleep } from "@pendant/task";
import { serveHttp } from "@pendant/task/http";

await main(scope(async (s) => {
  const readings = new BroadcastValueProvider<number>();
  // As a service it outlasts the drain, so a request in flight still gets its reading.
  s.service(async () => {
    for (;;) {
      await sleep(500);
      readings.resolve(loadavg()[0]);
    }
  });
  await serveHttp({
    async listener(_, response) {
      response.writeHead(200).flushHeaders();
      response.end(`${await readings.get()}\n`);
    },
  }, {
    port: Number(process.argv[2] ?? 8080),
    onListen: (port) => console.log(`http://127.0.0.1:${port}/`),
  });
}));
