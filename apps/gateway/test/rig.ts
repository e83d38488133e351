import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { openPty } from "@pendant/hal";
import { startProgram } from "../../../test-support/runtime.ts";
import { formatSentence } from "../src/nmea.ts";

export const MAIN = new URL("../src/main.ts", import.meta.url);
export const LINUX_ONLY = { skip: process.platform !== "linux" && "needs Linux terminals" };

/** A device behind a stable path, as udev would give it one. */
export class Device {
  pty;
  /** How many numbered sentences it has sent. */
  sent = 0;
  readonly path;

  constructor(t) {
    const folder = mkdtempSync(join(tmpdir(), "gateway-"));
    this.path = join(folder, "gps");
    t.after(() => {
      this.unplug();
      rmSync(folder, { recursive: true });
    });
  }

  async plugIn() {
    this.pty = await openPty();
    symlinkSync(this.pty.path, this.path);
    return this;
  }

  unplug() {
    rmSync(this.path, { force: true });
    this.pty.abort();
  }

  async send(count) {
    const lines = Array.from({ length: count }, () => formatSentence(`GPTXT,${this.sent++}`));
    await this.pty.write(lines.join(""));
  }

  /** Sends until the port stops taking input, and gives how many sentences it surely took. */
  async sendUntilStalled() {
    for (let taken = this.sent; taken < 200_000; taken = this.sent) {
      await this.send(200);
      if ((await this.pty.flush({ timeout: 300 })).status === "timeout") return taken;
    }
    assert.fail("The gateway kept reading while its output was not being read.");
  }
}

/** A running gateway. Nothing reads its standard output before `listen`. */
export class Gateway {
  stdout = "";
  stderr = "";
  readonly child;
  readonly ended;

  constructor(t, args, start = (args) => startProgram(MAIN, args)) {
    this.child = start(args);
    this.ended = once(this.child, "close").then(([code, signal]) => code ?? signal);
    this.child.stderr.setEncoding("utf8").on("data", (text) => this.stderr += text);
    t.after(() => void this.child.kill("SIGKILL"));
  }

  listen() {
    this.child.stdout.setEncoding("utf8").on("data", (text) => this.stdout += text);
    return this;
  }

  get messages() {
    return this.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  }

  says(pattern) {
    return this.until(() => pattern.test(this.stderr));
  }

  prints(count) {
    return this.until(() => this.stdout.split("\n").length > count);
  }

  /** After `child.kill`, Deno would report the signal in place of the exit code. */
  signal(name) {
    process.kill(this.child.pid, name);
  }

  stop() {
    this.signal("SIGTERM");
    return this.ended;
  }

  /** Asserts that it printed the first `count` numbered sentences, in order, and no others. */
  assertPrinted(count) {
    const numbers = this.messages.map(({ fields }) => Number(fields[0]));
    assert.equal(numbers.length, count);
    assert.equal(numbers.findIndex((number, index) => number !== index), -1);
  }

  async until(condition) {
    for (let tries = 0; !condition(); tries++) {
      assert.ok(tries < 3000, `The gateway did not get there. It said:\n${this.stderr}`);
      await delay(10);
    }
  }
}

/** A device, and a gateway that has connected to it. */
export async function connected(t, flags = [], start = undefined) {
  const device = await new Device(t).plugIn();
  const gateway = new Gateway(t, ["--port", device.path, ...flags], start);
  await gateway.says(/connected/);
  return { device, gateway };
}
