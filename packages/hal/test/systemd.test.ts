// notify and keepAlive, on real sockets. scripts/packages/systemd.test.ts has systemd itself.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import process from "node:process";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { never, now, timeout } from "@pendant/futures";
import { keepAlive, notify } from "@pendant/hal/systemd";
import { run, scope, sleep } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";
import { runProgram, runtime } from "../../../test-support/runtime.ts";
import { notifySocket } from "./notify-socket.ts";
import { needsLinux } from "./serial-support.ts";

const SERVICE = new URL("programs/systemd-service.ts", import.meta.url);
const FEED = "WATCHDOG=1";

/** Gives this process these of systemd's variables and no others, whatever it inherited. */
function setVariables(variables = {}) {
  for (const name of ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"]) delete process.env[name];
  Object.assign(process.env, variables);
}

/** Makes this process a service whose watchdog's timeout is 30 s. */
function asService(t, variables = {}) {
  const socket = notifySocket(t);
  setVariables({ NOTIFY_SOCKET: socket.name, WATCHDOG_USEC: "30000000", ...variables });
  return socket;
}

/** Runs `keepAlive` for 45 simulated seconds, and gives the seconds in which it fed `socket`. */
function secondsFed(socket, check?) {
  return simulate(scope(async (s) => {
    s.service(keepAlive(check));
    const seconds = [];
    await sleep(500);
    for (let second = 0; second < 45; second++, await sleep(1000)) {
      for (const message of socket.take()) seconds.push(message === FEED ? second : message);
    }
    return seconds;
  }));
}

describe("outside systemd", () => {
  it("notify gives false, and keepAlive never calls its check", async () => {
    setVariables();
    assert.equal(await notify("READY=1"), false);
    let checks = 0;
    await secondsFed({ take: () => [] }, () => void checks++);
    assert.equal(checks, 0);
  });

  it("keepAlive does not keep the process alive", async () => {
    setVariables();
    assert.deepEqual(await runProgram(SERVICE, ["idle"]), {
      code: 0,
      stdout: "false\n",
      stderr: "",
    });
  });

  it("a mistake is refused all the same", () => {
    setVariables();
    for (const state of ["", "READY", "ready=1", "READY=1\n\nA=1", "A=\0", { READY: 1 }, null]) {
      assert.throws(() => notify(state), { name: "UsageError", message: /NAME=value/ });
    }
    assert.throws(() => notify(`X_LONG=${"x".repeat(4090)}`), /4096 bytes/);
    assert.throws(() => keepAlive(true), { name: "UsageError", message: /takes a function/ });
  });
});

describe("notify", needsLinux, () => {
  for (const isAbstract of [false, true]) {
    it(`reaches ${isAbstract ? "an abstract name" : "a path"}`, async (t) => {
      const socket = notifySocket(t, { isAbstract });
      setVariables({ NOTIFY_SOCKET: socket.name });
      assert.equal(await notify("READY=1\nSTATUS=21 °C"), true);
      assert.deepEqual(socket.take(), ["READY=1\nSTATUS=21 °C"]);
    });
  }

  it("keeps any status on one line, and within what systemd takes", async (t) => {
    const socket = asService(t);
    await notify("STATUS=said\r\nMAINPID=1\0!");
    assert.deepEqual(socket.take(), ["STATUS=said MAINPID=1 !"]);
    const texts = fc.tuple(fc.string({ unit: "binary" }), fc.nat(1000));
    const property = fc.asyncProperty(texts, async ([text, times]) => {
      await notify(`READY=1\nSTATUS=${`${text}\n`.repeat(times)}`);
      const [message] = socket.take();
      assert.match(message, /^READY=1\nSTATUS=\P{Cc}*$/u);
      assert.ok(new TextEncoder().encode(message).length <= 4096);
    });
    await fc.assert(property, { seed: 1 });
  });

  it("waits while the queue is full, keeps the order, and sends nothing once dropped", (t) =>
    run(scope(async (s) => {
      const socket = asService(t);
      const sent = [];
      while ((await timeout(notify(`X_FILL=${sent.length}`), 20)).ok) {
        sent.push(`X_FILL=${sent.length}`);
      }
      const waiting = ["X_LATE=1", "X_LATE=2"].map((state) => s.spawn(notify(state)));
      await sleep(5);
      assert.deepEqual(socket.take(), sent);
      await notify("X_LATE=3");
      for (const each of waiting) assert.equal(await each, true);
      assert.deepEqual(socket.take(), ["X_LATE=1", "X_LATE=2", "X_LATE=3"]);
    })));

  it("says what is wrong with a socket, and leaves no descriptor open", async (t) => {
    const { name } = asService(t);
    await notify("READY=1");
    const before = readdirSync("/proc/self/fd").length;
    const kinds = {
      [`${name}-gone`]: "not-found",
      [`@${name}`]: "not-found",
      "relative": "unsupported",
      [name.padEnd(109, "x")]: "unsupported",
    };
    for (const [NOTIFY_SOCKET, kind] of Object.entries(kinds)) {
      setVariables({ NOTIFY_SOCKET });
      await assert.rejects(async () => await notify("READY=1"), { kind, message: /NOTIFY_SOCKET/ });
    }
    assert.ok(readdirSync("/proc/self/fd").length <= before);
  });

  it("follows Deno's permissions", { skip: runtime !== "deno" && "only Deno has them" }, (t) => {
    const socket = asService(t);
    // node:child_process would add --allow-all to a command that has no permission flag.
    const printed = (...flags) => {
      const args = ["run", ...flags, fileURLToPath(SERVICE)];
      return new TextDecoder().decode(
        new Deno.Command(Deno.execPath(), { args }).outputSync().stdout,
      );
    };
    assert.equal(printed(), "false\n");
    assert.equal(printed("--allow-ffi", "--deny-env"), "false\n");
    assert.match(printed("--allow-env"), /^permission: .*--allow-ffi/);
    assert.deepEqual(socket.take(), []);
    assert.equal(printed("--allow-ffi"), "true\n");
    assert.deepEqual(socket.take(), ["READY=1"]);
  });
});

describe("keepAlive", needsLinux, () => {
  it("feeds at once, and three times in each timeout", async (t) => {
    const socket = asService(t, { WATCHDOG_PID: String(process.pid) });
    assert.deepEqual(await secondsFed(socket), [0, 10, 20, 30, 40]);
  });

  it("leaves another process's watchdog alone", async (t) => {
    assert.deepEqual(await secondsFed(asService(t, { WATCHDOG_PID: `${process.pid + 1}` })), []);
  });

  const isHealthy = () => now() < 5000 || now() > 25_000;
  const checks = {
    "a function": isHealthy,
    "a function that gives a future": () => timeout(never(), 1).then(isHealthy),
    "an async function": async () => (await sleep(1), isHealthy()),
    *"a generator"() {
      yield* sleep(1);
      return isHealthy();
    },
  };
  for (const [form, check] of Object.entries(checks)) {
    it(`does not feed while ${form} says no`, async (t) => {
      assert.deepEqual(await secondsFed(asService(t), check), [0, 30, 40]);
    });
  }

  it("does not feed while the check throws, and prints why", async (t) => {
    const errors = await printedBy(async () => {
      const check = () => assert.ok(isHealthy(), "stalled");
      assert.deepEqual(await secondsFed(asService(t), check), [0, 30, 40]);
    });
    assert.deepEqual(errors.map(({ message }) => message), ["stalled", "stalled"]);
  });

  it("does not feed once the check hangs, and can still be cancelled in silence", async (t) => {
    const errors = await printedBy(async () => {
      const check = async () => isHealthy() || await never();
      assert.deepEqual(await secondsFed(asService(t), check), [0]);
    });
    assert.deepEqual(errors, []);
  });

  it("refuses a timeout that is not a time", async (t) => {
    const socket = asService(t, { WATCHDOG_USEC: "30s" });
    await assert.rejects(secondsFed(socket), { name: "UsageError", message: /WatchdogSec/ });
  });
});
