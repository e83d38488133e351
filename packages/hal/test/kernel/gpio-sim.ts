// Makes GPIO chips with the kernel's gpio-sim driver.
import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { openGpio } from "@pendant/hal";
import type { GpioRig } from "../conformance/gpio.ts";

let made = 0;

export function makeChip(
  label: string,
  names: string[],
): GpioRig & Disposable & { readonly path: string } {
  const device = `/sys/kernel/config/gpio-sim/chip${made++}`;
  const bank = `${device}/bank`;
  const folders: string[] = [];
  const makeFolder = (path: string, files: Record<string, string> = {}) => {
    mkdirSync(path);
    folders.unshift(path);
    for (const name in files) writeFileSync(`${path}/${name}`, files[name]);
  };
  makeFolder(device);
  makeFolder(bank, { label, num_lines: `${names.length}` });
  names.forEach((name, offset) => name && makeFolder(`${bank}/line${offset}`, { name }));
  writeFileSync(`${device}/live`, "1");

  const read = (path: string) => readFileSync(path, "utf8").trim();
  const chipName = read(`${bank}/chip_name`);
  const pins = `/sys/devices/platform/${read(`${device}/dev_name`)}/${chipName}/sim_gpio`;
  const unplug = () => {
    if (read(`${device}/live`) === "1") writeFileSync(`${device}/live`, "0");
  };
  return {
    path: `/dev/${chipName}`,
    open: () => openGpio(label),
    set: (offset, level) => writeFileSync(`${pins}${offset}/pull`, level ? "pull-up" : "pull-down"),
    level: (offset) => read(`${pins}${offset}/value`) === "1",
    unplug,
    [Symbol.dispose]() {
      unplug();
      for (const folder of folders) rmdirSync(folder);
    },
  };
}
