// What shows only in a process of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { runProgram, runtime } from "../../../test-support/runtime.ts";
import { needsLinux } from "./serial-support.ts";

const program = (name: string) => new URL(`./programs/serial-${name}.ts`, import.meta.url);

async function output(name: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await runProgram(program(name), args);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

function outputWith(flags: string[], name: string, ...args: string[]): string {
  const all = [...flags, fileURLToPath(program(name)), ...args];
  const options = { encoding: "utf8", stdio: "pipe", timeout: 50_000 } as const;
  return execFileSync(process.execPath, all, options).trim();
}

describe("a process with a port", needsLinux, () => {
  const cases = [
    ["ends once a close has failed its read", "close", "This reader is closed."],
    ["ends with the port open, if nothing waits", "timeout", "timeout"],
    ["stays alive for a read", "wait", "late"],
    ["resumes a read with no help from a timer", "trips", "done"],
    ["still reads ahead after a long silence", "rest", "kept"],
    ["can exit during a read", "exit", "exiting"],
  ];
  for (const [title, way, expected] of cases) {
    it(title, async () => assert.equal(await output("exit", way), expected));
  }

  const onBun = { skip: runtime !== "bun" && "only Bun's poller could hide one" };
  it("is told of a deadlock", onBun, async () => {
    const { stdout, stderr } = await runProgram(program("exit"), ["deadlock"]);
    assert.match(stdout + stderr, /DeadlockError/);
  });

  for (const way of ["end", "terminate"]) {
    it(`reads in a worker, and outlives its ${way}`, async () => {
      assert.equal(await output("worker", way), "line 0,line 1,line 2");
    });
  }

  for (const way of ["throw", "exit", "terminate", "kill"]) {
    it(`gets its port back from a pool's worker that ends by ${way}`, async () => {
      assert.equal(await output("lost-worker", way), "0");
    });
  }

  it("keeps open a descriptor that a lost worker's own thread may still use", async () => {
    assert.equal(await output("lost-worker", "lent"), "1");
  });

  const onDeno = { skip: runtime !== "deno" && "only Deno lets a terminated worker spin on" };
  it("closes a terminated worker's port only once that has stopped", onDeno, async () => {
    assert.equal(await output("lost-worker", "spin"), "1 0");
  });

  for (const thread of ["main", "worker"]) {
    it(`has no false timeout when its ${thread} thread stalls just after the first open`, async () => {
      assert.equal(await output("stall", thread), "in time");
    });
  }

  it("keeps the descriptors whose numbers an ending worker once had", async () => {
    assert.equal(await output("lost-worker", "reuse"), "0");
  });

  it("holds no more after 10,000 rounds of open, cancel, read and unplug", async () => {
    const growth = JSON.parse(await output("churn"));
    assert.ok(growth.descriptors <= 0, `${growth.descriptors} more descriptors`);
    // A runtime's own pools come and go by a few threads.
    assert.ok(growth.threads <= 4, `${growth.threads} more threads`);
    assert.ok(growth.heap < 500_000, `${growth.heap} more bytes`);
  });

  it("works through koffi", { skip: runtime !== "node" && "only Node uses it" }, () => {
    const flags = ["--conditions=pendant-source", "--no-experimental-ffi"];
    assert.equal(outputWith(flags, "exit", "trips"), "done");
    assert.equal(outputWith(flags, "worker", "terminate"), "line 0,line 1,line 2");
    assert.equal(outputWith(flags, "lost-worker", "terminate"), "0");
  });

  it(
    "needs no permission for the threads of a port",
    { skip: runtime === "bun" && "Bun has none" },
    () => {
      const node = [
        "--conditions=pendant-source",
        "--permission",
        "--allow-fs-read=*",
        "--allow-ffi",
      ];
      const ways = runtime === "deno"
        ? [["run", "--no-prompt", "--allow-ffi"]]
        : [node, [...node, "--allow-worker"], [node[0], "--no-experimental-ffi"]];
      for (const flags of ways) assert.equal(outputWith(flags, "threads"), "wrong-device");
    },
  );

  it("ends soon after an open that a thread made", async () => {
    assert.equal(await output("threads", "dropped"), "wrong-device");
  });

  it("opens one under a test runner's fake timers", async () => {
    assert.equal(await output("threads", "fake-timers"), "wrong-device");
  });

  const onNode = { skip: runtime !== "node" && "only Node's workers inherit preloads" };
  it("does not run its preloads in the threads of a port", onNode, () => {
    const preload = "data:text/javascript,if (!process.env.PATH) throw new Error('No PATH')";
    const flags = ["--conditions=pendant-source", "--import", preload];
    for (const more of [[], ["--no-experimental-ffi"]]) {
      assert.equal(outputWith([...flags, ...more], "threads"), "wrong-device");
    }
  });

  it("is told which permission it lacks", { skip: runtime === "bun" && "Bun has none" }, () => {
    const flags = runtime === "deno"
      ? ["run", "--no-prompt", "--allow-read"]
      : ["--conditions=pendant-source", "--permission", "--allow-fs-read=*"];
    const printed = outputWith(flags, "refused");
    assert.match(printed, /^permission: Cannot open \/dev\/null: .* needs --allow-ffi/);
  });
});

it("another platform can simulate, and is told why it cannot open", async () => {
  assert.match(
    await output("refused", "darwin"),
    /^unsupported: .* need @serialport\/bindings-cpp/,
  );
});
