// The threads that make a driver's calls, on files that any machine has.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { openPty } from "@pendant/hal";
import { REQUEST, TERMIOS2 } from "../src/serial/abi.ts";
import { CallThreads } from "../src/sys/call-threads.ts";
import { O_RDONLY } from "../src/sys/constants.ts";
import { OPEN_FLAGS } from "../src/sys/device-file.ts";
import { ERRNO } from "../src/sys/errno.ts";
import type { FileCall, Job } from "../src/sys/file-calls.ts";
import { loadSys } from "../src/sys/sys.ts";
import { needsLinux, termiosOf } from "./serial-support.ts";

const background = () => loadSys("a test").background();
const countThreads = () => readdirSync("/proc/self/task").length;
const OPEN_NOTHING: FileCall[] = [{ name: "open", path: "/dev/null/nothing", flags: O_RDONLY }];

async function resultsOf(job: Job, meanwhile = () => {}): Promise<number[]> {
  for (;; await delay(1)) {
    const results = job.finish();
    if (results !== undefined) return results;
    meanwhile();
  }
}

/** Calls that wait until they are interrupted. */
function endlessCalls(t: TestContext): FileCall[] {
  const folder = mkdtempSync(join(tmpdir(), "pendant-threads-"));
  t.after(() => rmSync(folder, { recursive: true }));
  execFileSync("mkfifo", [join(folder, "fifo")]);
  return [{ name: "open", path: join(folder, "fifo"), flags: O_RDONLY }];
}

describe("the threads for a driver's calls", needsLinux, () => {
  it("give each result, errno and answer, and stop at a failure", async () => {
    await using pty = await openPty();
    const termios = new Uint8Array(TERMIOS2.sizeof);
    const lines = {
      name: "ioctl",
      request: REQUEST.TIOCMGET,
      argument: new Uint8Array(4),
    } as const;
    const settings = { name: "ioctl", request: REQUEST.TCGETS2, argument: termios } as const;
    const [fd, ...rest] = await resultsOf(
      background().call(-1, [
        { name: "open", path: pty.path, flags: OPEN_FLAGS },
        { ...lines, isOptional: true },
        settings,
        lines,
        { name: "ioctl", request: REQUEST.TIOCEXCL, argument: 0 },
      ]),
    );
    assert.ok(fd > 2);
    assert.deepEqual(rest, [-ERRNO.ENOTTY, 0, -ERRNO.ENOTTY]);
    assert.deepEqual(termios, termiosOf(pty.path).bytes);
    const refused = background().call(fd, [{ ...settings, failIfSet: -ERRNO.EBUSY }, settings]);
    assert.deepEqual(await resultsOf(refused), [-ERRNO.EBUSY]);
    await resultsOf(background().close(fd));
    assert.ok(loadSys(pty.path).ioctl(fd, REQUEST.TCGETS2, termios) < 0);
  });

  it("serve other files while some wait, and are then interrupted and end", async (t) => {
    const calls = endlessCalls(t);
    const stuck = Array.from({ length: 4 }, () => background().call(-1, calls));
    assert.deepEqual(await resultsOf(background().call(-1, OPEN_NOTHING)), [-ERRNO.ENOTDIR]);
    const most = countThreads();
    for (const job of stuck) {
      assert.equal(job.finish(), undefined);
      assert.deepEqual(await resultsOf(job, job.interrupt), [-ERRNO.EINTR]);
    }
    while (countThreads() > most - 5) await delay(20);
    assert.deepEqual(await resultsOf(background().call(-1, OPEN_NOTHING)), [-ERRNO.ENOTDIR]);
  });

  it("start and answer with no turn of the event loop", async () => {
    // Long enough for those of other tests to end.
    await delay(1100);
    const job = background().call(-1, OPEN_NOTHING);
    const never = new Int32Array(new SharedArrayBuffer(4));
    const deadline = performance.now() + 20_000;
    while (!job.finish() && performance.now() < deadline) Atomics.wait(never, 0, 0, 1);
    assert.deepEqual(job.finish(), [-ERRNO.ENOTDIR]);
  });

  it("stay ready while they are kept", async () => {
    using _kept = background().keepReady();
    await resultsOf(background().call(-1, OPEN_NOTHING));
    await delay(1300);
    const job = background().call(-1, OPEN_NOTHING);
    job.finish();
    assert.equal(job.isWaitingForThread, false);
    await resultsOf(job);
  });

  it("fail the calls if they cannot start", async () => {
    const threads = new CallThreads("throw new Error('no room');", () => {});
    await assert.rejects(resultsOf(threads.call(-1, OPEN_NOTHING, () => {})), /no room/);
  });
});
