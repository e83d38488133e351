// A server for postgres.test.ts, which gives it the port of the database.
import { readdirSync } from "node:fs";
import process from "node:process";
import { all, CancelledError, main, scope, TimeoutError, withTimeout } from "@pendant/task";
import { serveHttp } from "@pendant/task/http";
import { Hono } from "hono";
import pg from "pg";
import { liveHeap } from "../../../test-support/heap.ts";
import { transaction } from "../transaction.ts";

const SIZE = 4;
const database = { host: "127.0.0.1", port: Number(process.argv[2]), user: "postgres" };
const pool = new pg.Pool({
  ...database,
  max: SIZE,
  idleTimeoutMillis: 0,
  application_name: "orders",
});
const app = new Hono();

app.get("/order", async (c) => {
  const { id, deadline, work, announce } = c.req.query();
  if (announce) console.log(id);
  await withTimeout(() =>
    transaction(pool, async (query) => {
      await query("INSERT INTO orders VALUES ($1)", [id]);
      await query("SELECT pg_sleep($1)", [Number(work) / 1000]);
    }), Number(deadline));
  return c.text("placed");
});

app.get("/usage", async (c) => {
  const busy = pool.totalCount - pool.idleCount + pool.waitingCount;
  // A full pool has the same descriptors each time.
  for (const client of await all(Array.from({ length: SIZE }, () => () => pool.connect()))) {
    client.release();
  }
  return c.json({ busy, heap: await liveHeap(), descriptors: readdirSync("/dev/fd").length });
});

app.onError((error, c) => {
  const isLate = error instanceof TimeoutError || (error as pg.DatabaseError).code === "57014";
  if (!isLate && !(error instanceof CancelledError)) console.error(error);
  return c.text("", isLate ? 504 : 500);
});

await main(scope(async (s) => {
  s.defer(() => pool.end());
  await serveHttp(app, {
    port: 0,
    drainTimeout: 25_000,
    onListen: (port) => console.log(`${port}`),
  });
}));
