// A write is accepted whole or not at all, and keeps its own copy of the data.
import { TextBuilder } from "@pendant/streams";

const report = new TextBuilder();
const { status } = await report.writeLine("River profile: calm by the east bank");

console.log(`Write: ${status}`);
console.log(report.takeString().trimEnd());
