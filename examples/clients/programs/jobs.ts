// For postgres.test.ts: at SIGTERM a job is in a query, axios in a call, and a request in a wait.
import process from "node:process";
import { Latch } from "@pendant/sync";
import { currentSignal, main, scope, sleep } from "@pendant/task";
import { serveHttp } from "@pendant/task/http";
import axios from "axios";
import Fastify from "fastify";
import pg from "pg";

const database = new pg.Client({
  host: "127.0.0.1",
  port: Number(process.argv[2]),
  user: "postgres",
});
const [bothArrived, jobsEnded] = [new Latch(), new Latch()];
let arrivals = 0;

await main(scope(async (s) => {
  await database.connect();
  s.defer(() => database.end());
  const app = Fastify().get("/", async () => {
    if (++arrivals === 2) bothArrived.open();
    await jobsEnded.wait();
    return "answered";
  });
  await app.ready();
  s.spawn(serveHttp({ listener: app.routing }, {
    port: 0,
    onListen(port) {
      console.log(`${port}`);
      s.spawn(() =>
        axios.get(`http://127.0.0.1:${port}/`, { signal: currentSignal(), proxy: false })
      );
    },
  }));
  await bothArrived.wait();
  const signal = currentSignal();
  signal.addEventListener("abort", () => console.log("stopping"));
  try {
    for (;;) {
      console.log("job");
      // The test holds this lock until the signal has come.
      await database.query("SELECT pg_advisory_xact_lock(1)");
      await sleep(1);
    }
  } finally {
    jobsEnded.open();
  }
}));
