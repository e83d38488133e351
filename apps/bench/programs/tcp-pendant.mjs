// Answers each line "ADD n" with the client's total, and drops an idle client. Argument: TIMEOUT
import process from "node:process";
import { listen, serve } from "@pendant/streams/net";
import { main, scope } from "@pendant/task";

const timeout = Number(process.argv[2]);

await main(scope(async (s) => {
  const listener = s.use(await listen({ port: 0, timeout }));
  console.log(JSON.stringify({ pid: process.pid, port: listener.address.port }));
  await serve(listener, async (client) => {
    let total = 0;
    for await (const line of client.lines()) {
      if (line.status === "timeout" || line.fragment) return;
      total += Number(line.data.slice(4));
      if ((await client.writeLine(`TOTAL ${total}`)).status === "timeout") return;
    }
  });
}));
