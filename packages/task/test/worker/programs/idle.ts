// Leaves three pools open, with workers that are idle, still starting, or stuck and given up on.
import { run } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import { Flags } from "../flags.ts";
import { JOBS } from "../pools.ts";

const flags = new Flags();
const stuck = run(new WorkerPool(JOBS).run("block", flags.memory), { grace: 0 });
await flags.until("started");
stuck.cancel();
await stuck.catch(({ name }) => console.log(name));

const pool = new WorkerPool(JOBS, { size: 2 });
await Promise.all([pool.run("startTicking"), pool.run("addLater", 1, 2)]);
await pool.run("print", 3);
new WorkerPool(JOBS).trySubmit("add", 1, 2)!.drop();
