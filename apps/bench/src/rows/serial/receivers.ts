// Plays a satellite receiver behind each pseudo-terminal. Each line of its input is a number of
// fixes, which it sends to the ports in turn, one fix to a write, as fast as they are taken.
import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { fix } from "./nmea.ts";
import { offerTerminals } from "./terminals.ts";

const masters: number[] = [];
offerTerminals(Number(process.argv[2]), (master) => masters.push(master));
for await (const count of createInterface(process.stdin)) {
  for (let second = 0; second < Number(count); second++) {
    const bytes = Buffer.from(fix(second));
    for (const master of masters) writeSync(master, bytes);
  }
}
