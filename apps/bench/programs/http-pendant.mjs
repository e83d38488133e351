// Answers GET /ITEM/MS with the offers of three back ends, each of which takes MS milliseconds.
// They are stopped at the deadline, if the client goes, or if one fails. Argument: TIMEOUT
import process from "node:process";
import { all, main, sleep } from "@pendant/task";
import { serveHttp } from "@pendant/task/http";

const timeout = Number(process.argv[2]);

async function askBackEnd(backEnd, item, ms) {
  await sleep(ms);
  return item * backEnd;
}

async function offers(url) {
  const [item, ms] = url.split("/").slice(-2).map(Number);
  return JSON.stringify(await all([1, 2, 3].map((backEnd) => () => askBackEnd(backEnd, item, ms))));
}

// Each runtime's own kind of handler, as in the peer.
const app = "Deno" in globalThis || "Bun" in globalThis
  ? { fetch: async (request) => new Response(await offers(request.url)) }
  : { listener: async (request, response) => void response.end(await offers(request.url)) };

await main(serveHttp(app, {
  port: 0,
  timeout,
  onListen: (port) => console.log(JSON.stringify({ pid: process.pid, port })),
}));
