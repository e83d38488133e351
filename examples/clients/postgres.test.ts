import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { acquireRelease, attempt, TimeoutError, withTimeout } from "@pendant/task";
import fc from "fast-check";
import pg from "pg";
import { startProgram } from "../../test-support/runtime.ts";
import { needsPostgres, startPostgres } from "../../test-support/servers.ts";
import { transaction } from "./transaction.ts";

/** Deno prints it once, in any program that looks at a request's signal. */
const DENO_NOTICE = /^Deno.serve: request.signal aborts on successful responses.*\n/;

async function until(condition) {
  for (let tries = 0; !await condition(); tries++) {
    assert.ok(tries < 200, `It never came true: ${condition}`);
    await delay(50);
  }
}

/** Gives the whole response, or what had come when the client left or was refused. */
function get(port, path, leaveAfter) {
  return new Promise((resolve) => {
    let response = "";
    const socket = net.connect(port, "127.0.0.1", () => {
      socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
      if (leaveAfter !== undefined) setTimeout(() => socket.destroy(), leaveAfter);
    });
    socket.on("data", (data) => response += data).on("error", () => {}).on(
      "close",
      () => resolve(response),
    );
  });
}

describe("pg", needsPostgres, () => {
  let server, admin;
  const settings = () => ({ host: "127.0.0.1", port: server.port, user: "postgres" });
  const column = async (sql) => (await admin.query({ text: sql, rowMode: "array" })).rows.flat();

  before(async () => {
    server = await startPostgres();
    await (admin = new pg.Client(settings())).connect();
    await admin.query("CREATE TABLE orders (id int)");
  });
  after(async () => {
    await admin.end();
    await server[Symbol.asyncDispose]();
  });

  function openPool(max) {
    const pool = new pg.Pool({ ...settings(), max });
    return Object.assign(pool, { [Symbol.asyncDispose]: () => pool.end() });
  }

  async function start(name) {
    const child = startProgram(new URL(`./programs/${name}`, import.meta.url), [`${server.port}`]);
    const [lines, stderr, closed] = [[], text(child.stderr), once(child, "close")];
    createInterface(child.stdout).on("line", (line) => lines.push(line));
    while (lines.length === 0) {
      if (await Promise.race([closed, delay(20)])) assert.fail(await stderr);
    }
    return {
      port: Number(lines.shift()),
      lines,
      terminate: () => child.kill("SIGTERM"),
      assertCleanEnd: async () =>
        assert.deepEqual([(await stderr).replace(DENO_NOTICE, ""), ...await closed], [
          "",
          null,
          "SIGTERM",
        ]),
      [Symbol.dispose]: () => child.kill("SIGKILL"),
    };
  }

  it("gives back a client that comes after its wait has timed out", async () => {
    await using pool = openPool(2);
    const lease = () => acquireRelease(() => pool.connect(), (client) => client.release());
    const held = [await lease(), await lease()];
    for (const _ of held) {
      await assert.rejects(async () => await withTimeout(lease, 5), TimeoutError);
    }
    for (const each of held) await each.release();
    await until(() => pool.idleCount === 2 && pool.waitingCount === 0);
  });

  it("stops a query at the deadline, rolls back, and keeps the pool", async () => {
    await using pool = openPool(1);
    await pool.query("SELECT 1");
    const { error } = await attempt(withTimeout(() =>
      transaction(pool, async (query) => {
        await query("INSERT INTO orders VALUES (-1)");
        await query("SELECT pg_sleep(600)");
      }), 500));
    assert.match((error.cause ?? error).message, /statement timeout/);
    assert.deepEqual(
      await column("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"),
      [],
    );
    assert.deepEqual((await pool.query("SELECT id FROM orders WHERE id = -1")).rows, []);
  });

  it("fails a transaction that could not commit, and serves the next", async () => {
    await using pool = openPool(1);
    const inTransaction = async (work) => await withTimeout(() => transaction(pool, work), 60_000);
    await assert.rejects(
      inTransaction((query) => query("SELECT 1 / 0").catch(() => {})),
      /nothing was committed/,
    );
    await assert.rejects(
      inTransaction((query) => query("SELECT pg_terminate_backend(pg_backend_pid())")),
      /terminat/,
    );
    assert.equal((await inTransaction((query) => query("SELECT 1"))).rowCount, 1);
  });

  it("at SIGTERM begins no more jobs, aborts axios, and drains Fastify", async () => {
    await admin.query("SELECT pg_advisory_lock(1)");
    using program = await start("jobs.ts");
    const response = get(program.port, "/");
    await until(() => program.lines.includes("job"));
    program.terminate();
    await until(() => program.lines.includes("stopping"));
    await admin.query("SELECT pg_advisory_unlock(1)");
    assert.match(await response, /^HTTP\/1.1 200 [^]*answered/);
    await program.assertCleanEnd();
    assert.deepEqual(program.lines, ["job", "stopping"]);
  });

  it("serves 2,000 requests through Hono with disconnects and deadlines, then SIGTERM", async () => {
    using program = await start("orders.ts");
    const plan = fc.record({
      fate: fc.constantFrom("alone", "leaves", "hurries"),
      ms: fc.nat(30),
      work: fc.nat(3),
    });
    const orders = fc.sample(fc.noBias(plan), { seed: 1, numRuns: 3000 }).map((order, id) => ({
      ...order,
      id,
    }));
    const [warmUp, load, last] = [
      orders.slice(0, 600),
      orders.slice(600, 2600),
      orders.slice(2600),
    ];
    async function send(some, announce = "") {
      const queue = some.values();
      await Promise.all(Array.from({ length: 12 }, async () => {
        for (const order of queue) {
          const { id, fate, ms, work } = order, deadline = fate === "hurries" ? ms : 40_000;
          const path = `/order?${new URLSearchParams({ id, deadline, work, announce })}`;
          order.status =
            (await get(program.port, path, fate === "leaves" ? ms : undefined)).split(" ")[1];
        }
      }));
    }
    async function usage(isSettled = () => true) {
      let now;
      const ask = async () =>
        now = JSON.parse((await get(program.port, "/usage")).match(/{.*}/)[0]);
      await until(async () => (await ask()).busy === 0 && isSettled(now));
      return now;
    }

    await send(warmUp);
    const before = await usage();
    await send(load);
    const { heap } = await usage(({ descriptors }) => descriptors <= before.descriptors);
    // The engines' own caches grow a little.
    assert.ok(heap - before.heap < 1_000_000, `The heap grew by ${heap - before.heap} bytes.`);

    const sending = send(last, "yes");
    while (program.lines.length < 50) await delay(1);
    program.terminate();
    await sending;
    await program.assertCleanEnd();
    await until(async () =>
      (await column("SELECT pid FROM pg_stat_activity WHERE application_name = 'orders'"))
        .length === 0
    );

    const committed = new Set(await column("SELECT id FROM orders"));
    const begun = [...warmUp, ...load, ...last.filter(({ id }) => program.lines.includes(`${id}`))];
    for (const { id, fate, status } of begun) {
      const allowed = { alone: ["200"], hurries: ["200", "504"], leaves: ["200", undefined] }[fate];
      assert.ok(allowed.includes(status), `Order ${id} (${fate}) got ${status}.`);
      if (status !== undefined) assert.equal(committed.has(id), status === "200", `Order ${id}`);
    }
    assert.ok(load.some(({ status }) => status === "504"), "No deadline passed.");
    assert.ok(
      load.some(({ id, fate }) => fate === "leaves" && !committed.has(id)),
      "No disconnect cancelled.",
    );
    assert.ok(begun.length < orders.length, "The signal came after the load.");
  });
});
