// Makes pseudo-terminals, puts a `cat` behind each, prints their paths, and ends with its input.
// It shares no code with any contender, and costs each the same.
import { spawn } from "node:child_process";
import { constants, openSync } from "node:fs";
import process from "node:process";

const { O_RDWR, O_NOCTTY } = constants;
const ffi = process.getBuiltinModule("node:ffi");
const { functions: libc } = ffi.dlopen("libc.so.6", {
  unlockpt: { arguments: ["i32"], return: "i32" },
  ptsname: { arguments: ["i32"], return: "pointer" },
});

const paths = Array.from({ length: Number(process.argv[2]) }, () => {
  const master = openSync("/dev/ptmx", O_RDWR | O_NOCTTY);
  libc.unlockpt(master);
  const path = ffi.toString(libc.ptsname(master))!;
  // A `cat` ends when the last holder of its port has gone.
  openSync(path, O_RDWR | O_NOCTTY);
  spawn("cat", { stdio: [master, master, "ignore"] }).unref();
  return path;
});
console.log(JSON.stringify(paths));
process.stdin.resume();
