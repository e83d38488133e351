// A cancelled read never resumes its task. The blocking call runs on, and its data is not lost.
import { workerReader } from "@pendant/streams/worker";
import { run, sleep } from "@pendant/task";
import { IS_CLOSED, IS_READING, MAY_ANSWER } from "./gauge.ts";

const flags = new Int32Array(new SharedArrayBuffer(12));
const reader = workerReader(new URL("./gauge.ts", import.meta.url), { args: [flags, 8] });

const task = run(function* () {
  yield* reader.read();
  console.log("This is never printed");
});
while (Atomics.load(flags, IS_READING) === 0) await sleep(1);
task.cancel();
await task.catch((error: Error) => console.log(`Task: ${error.name}`));

Atomics.store(flags, MAY_ANSWER, 1);
const level = await reader.readNumber("uint8");
if (level.status === "data") console.log(`Next read: ${level.data}`);

await reader.close();
console.log(`Released: ${Atomics.load(flags, IS_CLOSED) === 1}`);
