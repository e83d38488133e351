import { acquireRelease, currentSignal, detach, timeLeft } from "@pendant/task";
import type { Pool, PoolClient, QueryResult } from "pg";

/** Runs one statement, which PostgreSQL stops at the task's deadline. */
export type Query = (text: string, values?: unknown[]) => Promise<QueryResult>;

/**
 * Runs `work` in a transaction, and commits if it succeeds.
 *
 * Cancel safety: the statement in progress is waited for, and the transaction is rolled back. If
 * COMMIT had been sent, the value is given. The client always goes back to the pool.
 */
export async function transaction<T>(pool: Pool, work: (query: Query) => Promise<T>): Promise<T> {
  await using lease = await acquireRelease(() => checkOut(pool), checkIn);
  const client = lease.value, signal = currentSignal();
  const query: Query = async (text, values) => {
    // 0 would mean no limit.
    const left = Math.max(1, Math.ceil(timeLeft()));
    if (left < Infinity) await client.query(`SET LOCAL statement_timeout = ${left}`);
    signal.throwIfAborted();
    return await client.query(text, values);
  };
  await client.query("BEGIN");
  const result = await work(query);
  signal.throwIfAborted();
  const { command } = await client.query("COMMIT");
  if (command !== "COMMIT") throw new Error("A statement failed, so nothing was committed.");
  return result;
}

/** A lost connection fails the query too. An `error` event with no listener would end the process. */
function ignore(): void {}

async function checkOut(pool: Pool): Promise<PoolClient> {
  // A new connection outlives the request that happens to open it.
  const client = await detach(() => pool.connect());
  return client.on("error", ignore);
}

async function checkIn(client: PoolClient): Promise<void> {
  // A client that cannot roll back is closed, which also ends its transaction.
  const isBroken = client.getTransactionStatus() !== "I" &&
    await client.query("ROLLBACK").then(() => false, () => true);
  client.off("error", ignore).release(isBroken);
}
