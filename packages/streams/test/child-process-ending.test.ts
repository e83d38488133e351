import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Reader } from "@pendant/streams";
import { openProcess } from "@pendant/streams/process";
import { CancelledError, run, sleep } from "@pendant/task";
import { runProgram, runtime, startProgram } from "../../../test-support/runtime.ts";
import { NEEDS_NAMESPACES, startInShell, startIsolated } from "./shell.ts";
import { FINISHED, line, rejects } from "./support.ts";

const skip = process.platform !== "linux" && "needs /proc";
const fixture = (name) => new URL(`./fixtures/${name}.ts`, import.meta.url);
const sh = (script, options?) => openProcess("sh", ["-c", script], options);
const dispose = (child) => child[Symbol.asyncDispose]();
const firstLine = async (child) => (await child.stdout.readLine()).data;

/** Asks another program, since Deno opens /proc only with every permission. */
function stateOf(pid) {
  const { stdout } = spawnSync("cat", [`/proc/${pid}/stat`], { encoding: "utf8" });
  return stdout.match(/\) (\w)/)?.[1] ?? "gone";
}

/** An orphan is reaped by init, in its own time. */
const hasEnded = (pid) => /Z|X|gone/.test(stateOf(pid));

async function until(condition) {
  for (let i = 0; !condition(); i++) {
    assert.ok(i < 2000, `Never true: ${condition}`);
    await sleep(10);
  }
}

test("disposal ends the whole group with SIGTERM, and reaps", { skip }, async () => {
  const child = await sh("sleep 60 & echo $!; wait", { killAfter: Infinity });
  const grandchild = await firstLine(child);
  await Promise.all([dispose(child), dispose(child)]);
  assert.deepEqual(child.status, { code: null, signal: "SIGTERM" });
  assert.ok(stateOf(child.pid) === "gone" && hasEnded(grandchild));
  assert.equal(child.kill(), false);
});

test("a program that ignores SIGTERM gets SIGKILL, even in a cancelled task", async () => {
  const { promise: started, resolve } = Promise.withResolvers();
  const running = run(async () => {
    await using child = await sh("trap '' TERM; echo; sleep 60", { killAfter: 50 });
    await firstLine(child);
    resolve(child);
    await child.wait();
  });
  const child = await started;
  running.cancel();
  await assert.rejects(running, CancelledError);
  assert.equal(child.status.signal, "SIGKILL");
});

test("a stopped program is continued, so that it can handle SIGTERM", { skip }, async () => {
  const child = await sh("trap 'exit 9' TERM; kill -STOP $$; sleep 60", { killAfter: Infinity });
  await until(() => stateOf(child.pid) === "T");
  await dispose(child);
  assert.equal(child.status.code, 9);
});

test(
  "a grandchild that outlives the leader is ended, by SIGKILL if need be",
  { skip },
  async () => {
    const child = await sh("trap '' TERM; sleep 60 & echo $!", { killAfter: 50 });
    const grandchild = await firstLine(child);
    assert.equal((await child.wait()).code, 0);
    assert.equal((await child.stdout.read({ timeout: 20 })).status, "timeout");
    assert.ok(!hasEnded(grandchild));
    await dispose(child);
    assert.ok(hasEnded(grandchild));
    assert.deepEqual(await child.stdout.read(), FINISHED);
  },
);

test("a grandchild gets its time to clean up, though the leader ends at once", async () => {
  const inner = "trap 'sleep 0.2; echo clean; exit' TERM; echo; while :; do sleep 0.01; done";
  const child = await openProcess("sh", ["-c", 'sh -c "$0" & wait', inner], { killAfter: 30_000 });
  await firstLine(child);
  await dispose(child);
  assert.equal(await firstLine(child), "clean");
});

test("a daemon that left the group with the pipes does not hold disposal", { skip }, async () => {
  const child = await sh("setsid sh -c 'echo $$; exec sleep 60' &");
  const daemon = Number(await firstLine(child));
  try {
    await dispose(child);
    await rejects(child.stdout.read(), /outside its group/);
  } finally {
    process.kill(daemon, "SIGKILL");
  }
});

test(
  "a member that is a zombie of a process elsewhere does not hold disposal",
  { skip },
  async () => {
    // The subshell starts a child in the group, leaves the group, and never reaps it.
    const child = await sh("(sleep 0.1 & exec setsid sh -c 'echo $$; exec sleep 60') &", {
      killAfter: Infinity,
    });
    const parent = Number(await firstLine(child));
    await dispose(child);
    assert.ok(!hasEnded(parent));
    process.kill(parent, "SIGKILL");
  },
);

test("a group that has been seen empty is never signalled again", async () => {
  const child = await sh("exit");
  await child.wait();
  const { kill } = process;
  const calls = [];
  process.kill = (...args) => calls.push(args) > 0;
  try {
    assert.equal(child.kill("SIGKILL"), false);
    await dispose(child);
  } finally {
    process.kill = kill;
  }
  assert.deepEqual(calls, []);
});

test("kill reaches the group, or with group: false only the program", { skip }, async () => {
  for (const group of [true, false]) {
    await using child = await sh("sleep 60 & echo $!; wait", { group });
    const grandchild = Number(await firstLine(child));
    assert.equal(child.kill("SIGUSR1"), true);
    assert.deepEqual(await child.wait(), { code: null, signal: "SIGUSR1" });
    if (group) await until(() => hasEnded(grandchild));
    else process.kill(grandchild, "SIGKILL");
  }
});

test("disposal drops input that is waiting, and fails the write", async () => {
  const child = await openProcess("sleep", ["60"]);
  await child.stdin.write(new Uint8Array(4_000_000));
  const refused = rejects(child.stdin.write("more"), /closed/);
  await dispose(child);
  await refused;
});

async function startParent(how) {
  const parent = startProgram(fixture("parent"), [how]);
  const exited = once(parent, "exit");
  const output = Reader.from(parent.stdout);
  const pids = (await output.readLine()).data.split(" ");
  return { parent, output, exited, allEnded: () => until(() => pids.every(hasEnded)) };
}

for (const [how, code] of [["returns", 0], ["exit", 0], ["throw", 1], ["waits", 0]]) {
  test(`a parent that ends by "${how}" without disposing leaves nothing`, { skip }, async () => {
    const { output, exited, allEnded } = await startParent(how);
    assert.deepEqual(await exited, [code, null]);
    if (how === "waits") assert.equal((await output.readLine()).data, "late 3");
    await allEnded();
  });
}

for (const signal of ["SIGINT", "SIGHUP", "SIGKILL"]) {
  test(
    `a parent that dies of ${signal} leaves nothing`,
    { skip },
    async () => {
      const { parent, exited, allEnded } = await startParent("signal");
      process.kill(parent.pid, signal);
      assert.deepEqual(await exited, [null, signal]);
      await allEnded();
    },
  );
}

test("a parent that is killed before its next turn leaves nothing", { skip }, async () => {
  const pids = (await runProgram(fixture("killed-at-once"))).stdout.split(" ");
  assert.equal(pids.length, 3);
  await until(() => pids.every(hasEnded));
});

test("a program starts where there is no shell", NEEDS_NAMESPACES, async () => {
  const program = startIsolated(
    'mount --bind /dev/null /bin/sh; exec "$@" 2>&1',
    fixture("no-shell"),
  );
  assert.equal(await text(program.stdout), "started\n");
});

test("a last line is a fragment only if a signal ended the program", async () => {
  const endings = { "exit 3": false, "kill -KILL $$": true, "exec sleep 60 >&-": false };
  for (const [ending, fragment] of Object.entries(endings)) {
    await using child = await sh(`printf 21; ${ending}`);
    assert.deepEqual(await child.stdout.readLine(), line("21", fragment));
  }
});

for (const [shell, when] of [['"$@" | cat', "while it runs"], ['exec "$@"', "after its exit"]]) {
  test(`output that a child has inherited does not block ${when}`, { skip }, async () => {
    const program = startInShell(shell, fixture("inheriting"), [when]);
    await using errors = Reader.from(program.stderr);
    assert.deepEqual(await errors.readLine(), line("timeout"));
    assert.equal((await text(program.stdout)).length, 4_000_008);
  });
}

test("under main, a signal disposes the process in its turn", { skip }, async () => {
  const { parent, output, exited, allEnded } = await startParent("main");
  process.kill(parent.pid, "SIGINT");
  assert.deepEqual(await exited, [null, "SIGINT"]);
  assert.equal((await output.readLine()).data, "cleaned up");
  await allEnded();
});

test("a parent's own handler finds itself alone, and its child running", { skip }, async () => {
  const { parent, output, exited, allEnded } = await startParent("handled");
  for (const count of [1, 2]) {
    process.kill(parent.pid, "SIGINT");
    assert.equal((await output.readLine()).data, `${count} 1 undefined`);
  }
  assert.deepEqual(await exited, [0, null]);
  await allEnded();
});

test("running out of descriptors at any point of a start leaves nothing", { skip }, async () => {
  const program = startInShell('ulimit -n 200; exec "$@" 2>&1', fixture("few-descriptors"));
  assert.match(await text(program.stdout), /^(EMFILE )+(data )+leaked 0\n$/);
});

test("2,000 cancelled opens and processes leave no descriptor or zombie", { skip }, async () => {
  const { code, stdout, stderr } = await runProgram(fixture("cancelled-processes"), ["2000"]);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.deepEqual(JSON.parse(stdout), { descriptors: 0, children: "", listeners: 0 });
});

test("Deno's permissions", { skip: runtime !== "deno" && "only Deno has them" }, async () => {
  async function outputOf(flags, options) {
    const program = fileURLToPath(fixture("permitted"));
    const args = ["run", "--no-prompt", ...flags, program, JSON.stringify(options)];
    await using deno = await openProcess(process.execPath, args, {
      env: { LD_LIBRARY_PATH: undefined },
    });
    const { code } = await deno.wait();
    return (await (code === 0 ? deno.stdout : deno.stderr).readAllText()).data;
  }
  assert.equal(await outputOf(["--allow-run", "--allow-env"], {}), "SIGKILL\n");
  assert.match(await outputOf(["--allow-run=sh", "--allow-env"], {}), /group: false/);
  assert.equal(await outputOf(["--allow-run=sh", "--allow-env"], { group: false }), "SIGKILL\n");
});
