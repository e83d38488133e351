// A read is lazy. `run` starts it at once, and its result can be awaited later.
import { Reader } from "@pendant/streams";
import { run } from "@pendant/task";

await using gauge = Reader.from(Uint8Array.of(37));
const reading = run(gauge.readNumber("uint8"));

const level = await reading;
if (level.status === "data") console.log(`Water level: ${level.data} cm`);
