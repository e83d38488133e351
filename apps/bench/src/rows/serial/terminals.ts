// Shares no code with any contender, and costs each the same.
import { constants, openSync } from "node:fs";
import process from "node:process";

const { O_RDWR, O_NOCTTY } = constants;
const ffi = process.getBuiltinModule("node:ffi");
const { functions: libc } = ffi.dlopen("libc.so.6", {
  unlockpt: { arguments: ["i32"], return: "i32" },
  ptsname: { arguments: ["i32"], return: "pointer" },
});

/** Makes pseudo-terminals. `master` is the device's end of each, and `path` is its port. */
export function makeTerminals(count: number): { master: number; path: string }[] {
  return Array.from({ length: count }, () => {
    const master = openSync("/dev/ptmx", O_RDWR | O_NOCTTY);
    libc.unlockpt(master);
    const path = ffi.toString(libc.ptsname(master))!;
    // A read of the master fails once the last holder of its port has gone.
    openSync(path, O_RDWR | O_NOCTTY);
    return { master, path };
  });
}

/** Makes `count` pseudo-terminals, gives `attach` the device's end of each, and prints their paths. */
export function offerTerminals(count: number, attach: (master: number) => void): void {
  const terminals = makeTerminals(count);
  for (const { master } of terminals) attach(master);
  console.log(JSON.stringify(terminals.map(({ path }) => path)));
}
