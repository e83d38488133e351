import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect, listen, serve } from "@pendant/streams/net";
import { openProcess } from "@pendant/streams/process";
import { attempt, main, scope } from "@pendant/task";

function certify(name, extra) {
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 " +
    `-subj /CN=${name} -keyout ${name}.key -out ${name}.pem${extra}`;
  execFileSync("openssl", flags.split(" "), { stdio: "ignore" });
  return { key: readFileSync(`${name}.key`, "utf8"), cert: readFileSync(`${name}.pem`, "utf8") };
}

const ca = certify("ca", "").cert;
const own = certify(
  "localhost",
  " -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
);

function ask(port, tls) {
  return scope(async (s) => {
    const client = s.use(await connect({ host: "127.0.0.1", port, tls }));
    await client.writeLine("ping");
    return (await client.readLine()).data;
  });
}

async function aClientChecksTheAuthorityAndTheName(s) {
  // This server answers each line backwards.
  const flags = "s_server -accept 127.0.0.1:0 -rev -cert localhost.pem -key localhost.key";
  const server = s.use(await openProcess("openssl", flags.split(" "), { stderr: "ignore" }));
  let port;
  while (port === undefined) {
    port = /^ACCEPT .*:(\d+)/.exec((await server.stdout.readLine()).data)?.[1];
  }
  assert.equal(await ask(+port, { ca, servername: "localhost" }), "gnip");
  for (const tls of [{ servername: "localhost" }, { ca, servername: "other" }, { ca }]) {
    await assert.rejects(async () => await ask(+port, tls), /certificate/);
  }
}

async function aListenerWithAnAuthorityHearsOnlyItsClients(s) {
  const heard = [];
  async function start(tls) {
    const listener = s.use(await listen({ port: 0, tls }));
    s.background(serve(listener, async (peer) => {
      const { data } = await peer.readLine();
      if (data === undefined) return;
      heard.push(data);
      await peer.writeLine("pong");
    }, { onError() {} }));
    return listener.address.port;
  }
  if (/^2\.[56]\./.test(globalThis.Deno?.version.deno)) {
    return await assert.rejects(start(own), /cannot serve TLS/);
  }
  const trusting = { ca, servername: "localhost" };
  assert.equal(await ask(await start(own), trusting), "pong");
  const port = await start({ ...own, ca });
  for (const stranger of [{}, certify("stranger", "")]) {
    assert.notEqual((await attempt(ask(port, { ...trusting, ...stranger }))).value, "pong");
  }
  assert.equal(await ask(port, { ...trusting, ...own }), "pong");
  assert.deepEqual(heard, ["ping", "ping"]);
}

await main(async () => {
  await scope(aClientChecksTheAuthorityAndTheName);
  await scope(aListenerWithAnAuthorityHearsOnlyItsClients);
});
console.log("passed");
