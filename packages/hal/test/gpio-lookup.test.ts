import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { listGpioChips, openGpio } from "@pendant/hal";
import * as abi from "../src/gpio/abi.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { replaceSys, type Sys } from "../src/sys/sys.ts";

interface FakeChip {
  number: number;
  label: string;
  lines: string[];
  isOld?: boolean;
}

/** Fills /dev with chips, or error numbers, by the number in their file's name. */
function fakeDev(t: TestContext, files: Record<number, FakeChip | number>) {
  const open = new Map<number, FakeChip>();
  let nextFd = 100;
  const put = (into: Uint8Array, at: number, text: string) =>
    into.set(new TextEncoder().encode(text), at);
  const replacement = replaceSys({
    open(path) {
      const file = files[Number(path.slice("/dev/gpiochip".length))] ?? ERRNO.ENOENT;
      if (typeof file === "number") return -file;
      open.set(nextFd, file);
      return nextFd++;
    },
    close: (fd) => open.delete(fd) ? 0 : assert.fail("closed twice"),
    ioctl(fd, request, info: Uint8Array) {
      const { number, label, lines, isOld } = open.get(fd)!;
      if (request === abi.GPIO_GET_CHIPINFO_IOCTL) {
        put(info, abi.gpiochip_info.name, `gpiochip${number}`);
        put(info, abi.gpiochip_info.label, label);
        info[abi.gpiochip_info.lines] = lines.length;
      } else if (isOld) return -ERRNO.EINVAL;
      else put(info, abi.gpio_v2_line_info.name, lines[info[abi.gpio_v2_line_info.offset]]);
      return 0;
    },
  } as Partial<Sys> as Sys);
  t.after(() => {
    replacement[Symbol.dispose]();
    assert.equal(open.size, 0, "a descriptor was left open");
  });
}

const header = (number: number) => ({ number, label: "pinctrl-rp1", lines: ["ID_SDA", "GPIO17"] });
const other = (number: number) => ({ number, label: `soc${number}`, lines: ["-"] });

const LAYOUTS: [string, string, Record<number, FakeChip>][] = [
  ["at 4", "/dev/gpiochip4", { 0: other(0), 4: header(4) }],
  ["at 0 with a link at 4", "/dev/gpiochip0", { 0: header(0), 4: header(0), 10: other(10) }],
  ["at 15 with a link at 4", "/dev/gpiochip15", { 4: header(15), 11: other(11), 15: header(15) }],
];

for (const [where, path, files] of LAYOUTS) {
  test(`a header chip ${where} is found once, by label and by line name`, async (t) => {
    fakeDev(t, files);
    for (const which of ["pinctrl-rp1", { line: "GPIO17" }]) {
      await using chip = await openGpio(which);
      assert.equal(chip.path, path);
    }
    assert.equal((await listGpioChips()).length, 2);
  });
}

test("a forbidden chip hides no other, but is blamed when nothing else fits", async (t) => {
  fakeDev(t, { 0: ERRNO.EACCES, 1: header(1) });
  await (await openGpio("pinctrl-rp1")).close();
  await assert.rejects(async () => await openGpio("soc0"), {
    kind: "permission",
    path: "/dev/gpiochip0",
  });
});

test("chips that are all forbidden do not pass for no chips", async (t) => {
  fakeDev(t, { 0: ERRNO.EACCES });
  await assert.rejects(async () => await listGpioChips(), { kind: "permission" });
});

test("a system with no chips lists none, and says so to an open", async (t) => {
  fakeDev(t, {});
  assert.deepEqual(await listGpioChips(), []);
  await assert.rejects(async () => await openGpio("x"), { kind: "not-found", message: /has none/ });
});

test("a kernel without version 2 of the interface is named as the cause", async (t) => {
  fakeDev(t, { 0: { ...header(0), isOld: true } });
  await assert.rejects(async () => await openGpio("pinctrl-rp1"), {
    kind: "unsupported",
    message: /Linux 5\.10/,
  });
});
