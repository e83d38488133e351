// Answers GET /ITEM/MS with the offers of three back ends, each of which takes MS milliseconds.
// They are stopped at the deadline, if the client goes, or if one fails. Argument: TIMEOUT
import process from "node:process";

const timeout = Number(process.argv[2]);

/** Node keeps a combined signal alive while it has a listener, so the listener is taken off. */
function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      signal.removeEventListener("abort", stop);
      resolve();
    }, ms);
    function stop() {
      clearTimeout(timer);
      reject(signal.reason);
    }
    signal.addEventListener("abort", stop);
  });
}

async function askBackEnd(backEnd, item, ms, signal) {
  await sleep(ms, signal);
  return item * backEnd;
}

/** `stop` is aborted here if a back end fails. It or `others` must abort if the client goes. */
async function offers(url, stop, ...others) {
  const [item, ms] = url.split("/").slice(-2).map(Number);
  const signal = AbortSignal.any([AbortSignal.timeout(timeout), stop.signal, ...others]);
  try {
    const asked = [1, 2, 3].map((backEnd) => askBackEnd(backEnd, item, ms, signal));
    return { status: 200, body: JSON.stringify(await Promise.all(asked)) };
  } catch (error) {
    stop.abort(error);
    return { status: error.name === "TimeoutError" ? 504 : 500, body: "" };
  }
}

async function fetch(request) {
  const { status, body } = await offers(request.url, new AbortController(), request.signal);
  return status === 200 ? new Response(body) : new Response(body, { status });
}

async function listener(request, response) {
  const stop = new AbortController();
  response.on("close", () => response.writableEnded || stop.abort());
  const { status, body } = await offers(request.url, stop);
  response.statusCode = status;
  response.end(body);
}

const onListen = ({ port }) => console.log(JSON.stringify({ pid: process.pid, port }));
const address = { port: 0, hostname: "127.0.0.1" };

// Each runtime's own server, which is its fastest.
if ("Deno" in globalThis) Deno.serve({ ...address, onListen }, fetch);
else if ("Bun" in globalThis) onListen(Bun.serve({ ...address, fetch }));
else {
  const { createServer } = await import("node:http");
  const server = createServer(listener);
  server.listen(address.port, address.hostname, () => onListen(server.address()));
}
