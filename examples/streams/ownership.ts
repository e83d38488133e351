// An operation keeps its stream alive. A worker stream that nothing refers to any more is closed.
// Run it with --expose-gc (on Deno, --v8-flags=--expose-gc), so that it need not wait for that.
import { workerReader } from "@pendant/streams/worker";
import { run, sleep } from "@pendant/task";
import { IS_CLOSED, MAY_ANSWER } from "./gauge.ts";

declare function gc(): void;

const flags = new Int32Array(new SharedArrayBuffer(12));

function startReading(): Promise<string> {
  const reader = workerReader(new URL("./gauge.ts", import.meta.url), { args: [flags, 55] });
  return run(reader.read()).then(({ status }) => status);
}

const reading = startReading();
gc();
Atomics.store(flags, MAY_ANSWER, 1);
console.log(`Result after its owner returned: ${await reading}`);

for (let tries = 0; Atomics.load(flags, IS_CLOSED) === 0 && tries < 500; tries++) {
  gc();
  await sleep(10);
}
console.log(`Released after the work: ${Atomics.load(flags, IS_CLOSED) === 1}`);
