// openDevice, through the examples for evdev and the watchdog.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe } from "node:test";
import { ioctlRequest, openDevice } from "@pendant/hal";
import { attempt, fromPromise, sleep, withTimeout } from "@pendant/task";
import { grab, nextKey } from "../../../../examples/devices/keys.ts";
import { feedWatchdog } from "../../../../examples/devices/watchdog.ts";
import { failure, inRealTime as test } from "../conformance/support.ts";
import { until } from "./guest.ts";

// From linux/uinput.h.
const UI_DEV_CREATE = ioctlRequest("none", "U", 1);
const UI_DEV_SETUP = ioctlRequest("write", "U", 3, 92);
const UI_SET_EVBIT = ioctlRequest("write", "U", 100, 4);
const UI_SET_KEYBIT = ioctlRequest("write", "U", 101, 4);
const [EV_KEY, KEY_A] = [1, 30];

/** An event of the key, and the one that ends its report. */
const report = (value: number) =>
  new Uint8Array(Int32Array.of(0, 0, 0, 0, EV_KEY | KEY_A << 16, value, 0, 0, 0, 0, 0, 0).buffer);

const inputName = (name: string) => readFileSync(`/sys/class/input/${name}/device/name`, "utf8");
const watchdog = (name: string) =>
  readFileSync(`/sys/class/watchdog/watchdog0/${name}`, "utf8").trim();

describe("a character device", () => {
  test("of evdev gives keys across cancels, and tells of a loss and of its removal", function* (s) {
    const uinput = s.use(yield* openDevice("/dev/uinput"));
    uinput.ioctl(UI_SET_EVBIT, EV_KEY);
    uinput.ioctl(UI_SET_KEYBIT, KEY_A);
    const setup = new Uint8Array(92);
    setup.set(new TextEncoder().encode("Test keys"), 8);
    uinput.ioctl(UI_DEV_SETUP, setup);
    uinput.ioctl(UI_DEV_CREATE);
    const name = readdirSync("/dev/input").find((name) => inputName(name) === "Test keys\n");
    const keys = s.use(yield* openDevice(`/dev/input/${name}`, { access: "read" }));
    assert.equal(grab(keys), "Test keys");
    const next = () => s.spawn(() => nextKey(keys));
    for (const [value, action] of [[1, "press"], [0, "release"]] as const) {
      assert.equal((yield* attempt(withTimeout(() => nextKey(keys), 5))).ok, false);
      const waiting = next();
      yield* sleep(1);
      yield* uinput.write(report(value));
      assert.deepEqual(yield* waiting, { action, code: KEY_A });
    }
    for (let count = 1; count <= 100; count++) yield* uinput.write(report(count % 2));
    assert.deepEqual(yield* next(), { action: "lost" });
    const drained = s.spawn(failure("disconnected", async () => {
      for (;;) await nextKey(keys);
    }));
    yield* sleep(20);
    yield* uinput.close();
    yield* drained;
  });

  test(
    "of the watchdog is fed, stays on after a failure, and is off after a cancel",
    function* (s) {
      const failing = () => assert.fail("unwell");
      assert.match(
        (yield* attempt(feedWatchdog("/dev/watchdog", 77, failing))).error.message,
        /unwell/,
      );
      assert.deepEqual([watchdog("state"), watchdog("timeout")], ["active", "77"]);
      let checks = 0;
      const feeding = s.spawn(feedWatchdog("/dev/watchdog", 2, () => {
        // The flag of a keepalive is cleared by reading it.
        const isFed = (Number(watchdog("status")) & 0x8000) !== 0;
        if (checks++ > 0) assert.ok(isFed);
      }));
      yield* fromPromise(until(() => checks >= 3));
      yield* failure("busy", openDevice("/dev/watchdog"));
      feeding.cancel();
      yield* attempt(feeding);
      assert.equal(watchdog("state"), "inactive");
    },
  );
});
