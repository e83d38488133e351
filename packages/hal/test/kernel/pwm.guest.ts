import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe } from "node:test";
import { timeout } from "@pendant/futures";
import { openPwm } from "@pendant/hal";
import type { Scope } from "@pendant/task";
import { chooseFfi } from "../../src/sys/ffi/choose.ts";
import { pwmConformance } from "../conformance/pwm.ts";
import { failure, inRealTime as test } from "../conformance/support.ts";
import { countDescriptors } from "./guest.ts";

const DEVICE = "pendant-pwm";
const DRIVER = `/sys/bus/platform/drivers/${DEVICE}`;
const PARAMETERS = "/sys/module/pendant_pwm/parameters";

const unplug = () => existsSync(`${DRIVER}/${DEVICE}`) && writeFileSync(`${DRIVER}/unbind`, DEVICE);

/** Gives the name of a chip that is as it was at power-on. */
function freshChip(): string {
  unplug();
  writeFileSync(`${DRIVER}/bind`, DEVICE);
  return readdirSync(`${DRIVER}/${DEVICE}/pwm`)[0];
}

/** Until the scope ends, files are opened as by a user who may only export and unexport. */
function becomeUser(s: Scope, folder: string): void {
  for (const name of ["export", "unexport"]) chmodSync(`${folder}/${name}`, 0o666);
  const setfsuid = chooseFfi(folder).bind("setfsuid", ["u32"]);
  setfsuid(1000);
  s.defer(() => void setfsuid(0));
}

describe("the kernel's PWM class", () => {
  pwmConformance(test, () => {
    freshChip();
    return {
      open: (options) => openPwm(DEVICE, 0, options),
      output() {
        const [period, duty, polarity, enabled] = readFileSync(`${PARAMETERS}/output`, "utf8")
          .split(",").map(Number);
        return {
          period: period / 1e6,
          dutyCycle: duty / period,
          polarity: polarity ? "inverted" : "normal",
          enabled: enabled === 1,
        };
      },
      takePeak() {
        const peak = Number(readFileSync(`${PARAMETERS}/peak`, "utf8"));
        writeFileSync(`${PARAMETERS}/peak`, "-1");
        return peak < 0 ? undefined : peak / 1000;
      },
      unplug,
    };
  });

  test("finds a chip by name or path, lists them otherwise, and leaves nothing", function* () {
    const name = freshChip();
    const folder = `/sys/class/pwm/${name}`;
    for (const chip of [name, folder]) yield* (yield* openPwm(chip, 1, { period: 1 })).close();
    const { message } = yield* failure("not-found", openPwm("other", 0, { period: 1 }));
    assert.ok(message.includes(`${name} (${DEVICE})`), message);
    assert.match((yield* failure("not-found", openPwm(name, 2, { period: 1 }))).message, /0 to 1/);
    assert.deepEqual([existsSync(`${folder}/pwm1`), countDescriptors(/pwm/)], [false, 0]);
  });

  test("waits for udev after an export", function* (s) {
    const folder = `/sys/class/pwm/${freshChip()}`;
    const rule = `until [ -e pwm0/enable ]; do sleep 0.05; done; sleep 0.1; chmod 666 pwm0/[dep]*`;
    spawn("sh", ["-c", rule], { cwd: folder, stdio: "ignore" });
    becomeUser(s, folder);
    assert.equal(s.use(yield* openPwm(folder, 0, { period: 1 })).settings.enabled, true);
  });

  test("undoes the export if that wait is cancelled, or comes to nothing", function* (s) {
    const folder = `/sys/class/pwm/${freshChip()}`;
    becomeUser(s, folder);
    assert.equal((yield* timeout(openPwm(folder, 0, { period: 1 }), 30)).ok, false);
    assert.equal(existsSync(`${folder}/pwm0`), false);
    assert.match((yield* failure("permission", openPwm(folder, 0, { period: 1 }))).message, /udev/);
    assert.equal(existsSync(`${folder}/pwm0`), false);
  });
});
