// Answers each line "ADD n" with the client's total, and drops an idle client. Argument: TIMEOUT
import { createServer } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";

const timeout = Number(process.argv[2]);

const server = createServer({ noDelay: true }, (client) => {
  let total = 0;
  client.setTimeout(timeout, () => client.destroy());
  client.on("drain", () => client.resume());
  createInterface({ input: client, crlfDelay: Infinity })
    .on("error", (error) => console.error(error))
    .on("line", (line) => {
      total += Number(line.slice(4));
      if (!client.write(`TOTAL ${total}\n`)) client.pause();
    });
});
server.listen({ port: 0, host: "127.0.0.1", backlog: 1024 }, () => {
  console.log(JSON.stringify({ pid: process.pid, port: server.address().port }));
});
