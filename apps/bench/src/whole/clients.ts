// The clients of the TCP and HTTP programs, on plain sockets so that they cost little.
import { equal, match } from "node:assert/strict";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Load } from "./load.ts";

async function open(port: number): Promise<Socket> {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  return socket;
}

/** Connects, and gives the way to send a request and get its whole answer. */
async function converse(
  port: number,
  isWhole: (answer: string) => boolean,
): Promise<(request: string) => Promise<string>> {
  const socket = await open(port);
  let [text, answer] = ["", Promise.withResolvers<string>()];
  socket.on("data", (chunk: string) => isWhole(text += chunk) && answer.resolve(text));
  socket.on("close", () => answer.resolve("(the server closed the connection)"));
  socket.on("error", (error) => answer.resolve(`(${error.message})`));
  return (request) => {
    [text, answer] = ["", Promise.withResolvers()];
    socket.write(request);
    return answer.promise;
  };
}

/** At the real pace, each of 1,000 clients sends five lines a second. */
export function lineClients(): Load {
  return {
    lanes: 1000,
    period: 200,
    messages: 1,
    timeout: 30_000,
    args: [],
    attach: ({ port }) => async (lane) => {
      const ask = await converse(port, (text) => text.endsWith("\n"));
      let [count, total] = [lane, 0];
      return async () => {
        const sent = performance.now();
        equal(await ask(`ADD ${++count}\n`), `TOTAL ${total += count}\n`);
        return performance.now() - sent;
      };
    },
    stall: async ({ port }) => void await once((await open(port)).resume(), "close"),
  };
}

const get = (path: string): string => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`;
const bodyOf = (response: string): string | undefined => response.split("\r\n\r\n", 2)[1];

/** A refusal is whole once it has its head. */
function isWholeResponse(text: string): boolean {
  const body = bodyOf(text);
  return body !== undefined && (body.endsWith("]") || !text.startsWith("HTTP/1.1 200"));
}

/** At the real pace, each of 200 kept-alive connections makes ten requests a second. */
export function httpClients(): Load {
  return {
    lanes: 200,
    period: 100,
    messages: 1,
    timeout: 1000,
    args: [],
    attach: ({ port }) => async (lane) => {
      const ask = await converse(port, isWholeResponse);
      let item = 1000 * lane;
      return async () => {
        const sent = performance.now();
        const response = await ask(get(`/${++item}/1`));
        equal(bodyOf(response) || response, `[${item},${2 * item},${3 * item}]`);
        return performance.now() - sent;
      };
    },
    async stall({ port }) {
      const ask = await converse(port, isWholeResponse);
      match(await ask(get("/1/3600000")), /^HTTP\/1.1 504/);
    },
  };
}
