import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { commandFor, runProgram, runtime, startProgram } from "../../../test-support/runtime.ts";

const PROGRAM = new URL("./programs/process.ts", import.meta.url);

/** Runs a program, and calls `react` with each line that it prints. */
async function converse(name, react, style = "void") {
  const child = startProgram(PROGRAM, [name, style]);
  const closed = once(child, "close");
  const lines = [];
  for await (const line of createInterface(child.stdout)) {
    lines.push(line);
    react(line, child);
  }
  const [code, signal] = await closed;
  return { code: signal ?? code, lines };
}

test("main gives its value, and the process exits with no timer left", async () => {
  const { code, stdout } = await runProgram(PROGRAM, ["value"]);
  assert.deepEqual([code, stdout], [0, "value\n"]);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  test(`${signal} cancels main, and ends the process after its cleanup`, async () => {
    const ending = await converse(
      "service",
      (line, child) => line === "ready" && process.kill(child.pid, signal),
    );
    assert.deepEqual(ending, { code: signal, lines: ["ready", "cleaning", "cleaned"] });
  });
}

const terminate = (line, child) => line === "ready" && process.kill(child.pid, "SIGTERM");

for (const style of ["void", "await"]) {
  test(`after a signal, what is around ${style} main unwinds and writers flush`, async () => {
    assert.deepEqual(await converse("around", terminate, style), {
      code: "SIGTERM",
      lines: ["ready", "cleaning", "cleaned", "disposed", "flushed"],
    });
  });

  for (const kind of ["exception", "rejection"]) {
    test(`a stray ${kind} under ${style} main is printed once, and cleanup runs`, async () => {
      const { code, stdout, stderr } = await runProgram(PROGRAM, [kind, style]);
      assert.deepEqual([code, stdout], [1, "ready\ncleaning\ncleaned\n"]);
      assert.equal(stderr.match(/^\w*error.*: stray$/gim).length, 1);
      assert.doesNotMatch(stderr, /CancelledError/);
    });
  }
}

for (const name of ["two", "wrapped", "owned outside"]) {
  test(`a signal ends the process as soon as the code around main has unwound: ${name}`, async () => {
    const lines = ["ready", "cleaning", "cleaned", ...name === "owned outside" ? ["deferred"] : []];
    assert.deepEqual(await converse(name, terminate, "await"), { code: "SIGTERM", lines });
  });
}

test("writers are flushed before main's own failure can end the process", async () => {
  const { code, stdout } = await runProgram(PROGRAM, ["failure with a writer", "await"]);
  assert.deepEqual([code, stdout], [1, "flushed\n"]);
});

test("after a signal, an exit code that the program sets itself stands", async () => {
  for (const [name, code] of [["sets 3", 3], ["exits with 0", 0], ["exits with 78", 78]]) {
    assert.equal((await converse(name, terminate)).code, code, name);
  }
  assert.equal((await converse("caught", terminate)).code, "SIGTERM");
});

test("a signal also cancels and joins the trees from run, after main", async () => {
  const { code, lines } = await converse("other trees", terminate, "await");
  assert.deepEqual([code, ...lines], [
    "SIGTERM",
    "ready",
    "cleaning",
    "cleaned",
    "tree",
    "lazy",
    "after",
  ]);
});

test("main withdraws its own waits as it ends, and prints those that nobody handles", async () => {
  for (const name of ["left over", "left over in a scope", "left over, and slow to unwind"]) {
    const { code, stdout, stderr } = await runProgram(PROGRAM, [name, "await"]);
    assert.deepEqual([code, stdout], [0, "child\nended\n"], name);
    assert.equal(stderr.match(/"main" was cancelled, which withdrew/g).length, 1, name);
  }
});

test("under main, a listener that a cancel reaches is printed, and the program goes on", async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["listener"]);
  assert.deepEqual([code, stdout], [0, "went on\n"]);
  assert.match(stderr, /start it with detach\(\) or a Lazy/);
});

test("cleanup that fails after a signal makes the exit code 1", async () => {
  assert.equal((await converse("failed cleanup", terminate)).code, 1);
});

test("a program's own listeners keep SIGHUP and stray errors from ending main", async () => {
  const ending = await converse("reload", (line, child) => {
    if (line === "ready") process.kill(child.pid, "SIGHUP");
    if (line === "reloaded") process.kill(child.pid, "SIGINT");
  });
  assert.deepEqual(ending, { code: "SIGINT", lines: ["ready", "reloaded", "cleaning", "cleaned"] });
  const { code, stdout } = await runProgram(PROGRAM, ["handled"]);
  assert.deepEqual([code, stdout], [0, "thrown\nrejected\n"]);
});

test(
  "main leaves a hangup ignored under nohup",
  { skip: runtime === "node" && "Node undoes it" },
  () => {
    const output = execFileSync("nohup", [...commandFor(PROGRAM), "nohup"], { encoding: "utf8" });
    assert.equal(output, "survived\n");
  },
);

test("a send or an emit that nobody waits for is reported, and a late one is not", async () => {
  assert.match((await runProgram(PROGRAM, ["forgotten"])).stderr, /send was never waited for/);
  assert.match((await runProgram(PROGRAM, ["forgotten emit"])).stderr, /emit was never waited/);
  const { stderr } = await runProgram(PROGRAM, ["forgotten among many"]);
  assert.match(stderr, /^A channel's send was never waited for.*\nend\n$/);
  assert.equal((await runProgram(PROGRAM, ["sent later"])).stderr, "");
});

test("a second signal ends main at once", async () => {
  const ending = await converse("stuck", (line, child) => {
    setTimeout(() => process.kill(child.pid, "SIGINT"), line === "ready" ? 0 : 150);
  });
  assert.deepEqual(ending, { code: "SIGINT", lines: ["ready", "cleaning"] });
});

test("a program that can never wake says what it waits for, and cleans up", async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["deadlock"]);
  assert.deepEqual([code, stdout], [1, "cleaned\n"]);
  assert.match(stderr, /main: waiting for task "client"\n {2}client: waiting for a reply/);
});

test("a deadlock under a top-level await throws", {
  skip: runtime === "deno" && "Deno does not tell a program that it has run dry",
}, async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["deadlock", "await"]);
  assert.deepEqual([code, stdout], [1, "cleaned\n"]);
  assert.match(stderr, /DeadlockError[^]*main: waiting for /);
});

const CONTEXT = new URL("./programs/async-context.ts", import.meta.url);

for (
  const [title, name, stdout] of [
    ["a program of generators never enters an AsyncLocalStorage", "generators", "0\n"],
    ["plain functions that give no promise leave AsyncLocalStorage off", "plain makers", "false\n"],
    ["the first async task may be a plain function", "plain first", "TimeoutError kept\n"],
    ["a function may give its first promise after many calls", "cache miss", "TimeoutError kept\n"],
    ["async tasks work on a host without its internal API", "no internals", "TimeoutError kept\n"],
    ["async tasks work on a host whose internal API has changed", "changed", "TimeoutError kept\n"],
  ]
) {
  test(title, async () => {
    assert.deepEqual(await runProgram(CONTEXT, [name]), { code: 0, stdout, stderr: "" });
  });
}

for (const [name, message] of [["failure", "broken"], ["unawaited"], ["unjoined"], ["abandoned"]]) {
  test(`an error does not vanish: ${name}`, async () => {
    const { code, stderr } = await runProgram(PROGRAM, [name]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`rror: ${message ?? name}`));
  });
}

test("a cancelled sleep and an endless wait neither hold the process nor fail it", async () => {
  assert.deepEqual(await runProgram(PROGRAM, ["cancelled"]), { code: 0, stdout: "", stderr: "" });
});

test("with frozen intrinsics no task starts", async () => {
  const { code, stdout, stderr } = await runProgram(PROGRAM, ["frozen"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /generator prototype is frozen/);
});

test("long-lived objects keep nothing of short waits, and a parked task is small", async () => {
  const { stdout, stderr } = await runProgram(new URL("./programs/heap.ts", import.meta.url));
  assert.equal(stderr, "");
  const { growth, perParkedTask } = JSON.parse(stdout);
  assert.equal(Object.keys(growth).length, 7);
  for (const [name, bytes] of Object.entries(growth)) {
    assert.ok(bytes < 2 ** 20, `${name}: ${bytes}`);
  }
  assert.ok(perParkedTask < 640, `${perParkedTask} bytes`);
});
