// A sequence in a task: each `next` does one read, and gives `undefined` at the end.
import { Reader } from "@pendant/streams";
import { ScriptedSource } from "@pendant/streams/testing";
import { run, type Task } from "@pendant/task";

function* countBlocks(reader: Reader): Task<number> {
  const blocks = reader.blocks();
  let count = 0;
  for (let block; (block = yield* blocks.next());) if (block.status === "data") count++;
  return count;
}

await using reader = new Reader(new ScriptedSource([[1, 1], [2, 3], [5]]));
console.log(`Blocks: ${await run(countBlocks(reader))}`);
