// The lines of a text file, with `for await`. The last line needs no ending.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openReader } from "@pendant/streams/file";

const directory = await mkdtemp(join(tmpdir(), "river-"));
const path = join(directory, "målinger.txt");
await writeFile(path, "North: 12 cm\nMiddle: 37 cm\nSouth: 19 cm");

try {
  await using reader = await openReader(path);
  let count = 0;
  for await (const line of reader.lines()) if (line.status === "data") count++;
  console.log(`Lines: ${count}`);
} finally {
  await rm(directory, { recursive: true });
}
