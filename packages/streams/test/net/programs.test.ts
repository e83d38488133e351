import assert from "node:assert/strict";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Reader } from "@pendant/streams";
import { connect, listen } from "@pendant/streams/net";
import { runProgram, runtime } from "../../../../test-support/runtime.ts";
import { NEEDS_NAMESPACES, startInShell, startIsolated } from "../shell.ts";
import { line, scratchDirectory } from "../support.ts";

const LINUX_ONLY = { skip: process.platform !== "linux" && "needs /proc" };
const DENO_ONLY = { skip: runtime !== "deno" && "only Deno has permissions" };
const fixture = (name) => new URL(`./fixtures/${name}.ts`, import.meta.url);

for (const kind of ["connect", "TLS connect", "accept", "listen", "openUdp"]) {
  test(`1,000 cancelled calls of ${kind} leave no descriptor`, LINUX_ONLY, async () => {
    const { code, stdout, stderr } = await runProgram(fixture("cancelled"), [kind]);
    assert.deepEqual([code, stdout, stderr], [0, "0 left\n", ""]);
  });
}

test("sockets hold the process while they are waited for, and no longer", async () => {
  const { code, stdout, stderr } = await runProgram(fixture("unclosed"));
  assert.deepEqual([code, stdout, stderr], [0, "accepted\nread\nreceived\n", ""]);
});

for (
  const [title, what, expected] of [
    ["a name is reached by its one slow address", "slow address", "10.9.0.1\n"],
    ["a peer that has vanished is probed in quick succession", "vanish", "probed twice\n"],
  ]
) {
  test(title, NEEDS_NAMESPACES, async () => {
    using directory = scratchDirectory();
    const program = startIsolated('exec "$@" 2>&1', fixture("own-network"), [
      what,
      directory.file(),
    ]);
    assert.equal(await text(program.stdout), expected);
  });
}

test("without Deno's permission, a call throws", DENO_ONLY, async () => {
  await using listener = await listen({ port: 0 });
  const args = [
    "run",
    "--no-prompt",
    fileURLToPath(fixture("not-permitted")),
    `${listener.address.port}`,
  ];
  // Through node:child_process, Deno would give the program every permission.
  const { stdout } = await new Deno.Command(process.execPath, { args }).output();
  assert.match(new TextDecoder().decode(stdout), /^(Cannot .*--allow-net.*\n){3}$/);
});

test("running out of descriptors does not end serve", LINUX_ONLY, async (t) => {
  const child = startInShell('ulimit -n 100; exec "$@"', fixture("echo-server"));
  t.after(() => (child.kill("SIGKILL"), once(child, "close")));
  const port = Number((await Reader.from(child.stdout).readLine()).data);
  const ask = async (client, timeout) => {
    await client.writeLine("ping");
    return await client.readLine({ timeout });
  };
  const first = await connect({ port });
  assert.deepEqual(await ask(first, 20_000), line("ping"));

  const crowd = [];
  for (let i = 0; i < 150; i++) await connect({ port }).then((c) => crowd.push(c), () => {});
  const answers = await Promise.all(crowd.map((client) => ask(client, 1500).catch(() => ({}))));
  assert.ok(answers.filter(({ data }) => data === "ping").length < 100);
  assert.deepEqual(await ask(first, 20_000), line("ping"));
  for (const client of [first, ...crowd]) client.abort();

  // The server may not have seen the crowd leave yet.
  for (let tries = 0;; tries++) {
    const client = await connect({ port });
    const answer = await ask(client, 20_000).catch(() => ({})).finally(() => client.abort());
    if (answer.data === "ping") break;
    assert.ok(tries < 100 && answer.status !== "timeout");
  }
});
