// A timeout is a result, not an error. The half of the reply that had come is kept.
import { Reader } from "@pendant/streams";
import { ScriptedSource } from "@pendant/streams/testing";

await using reader = new Reader(new ScriptedSource(["PO", { timeout: true }, "NG\n"]), {
  timeout: 10,
});

console.log(`First read: ${(await reader.readLine()).status}`);
const reply = await reader.readLine();
if (reply.status === "data") console.log(`Second read: ${reply.data}`);
