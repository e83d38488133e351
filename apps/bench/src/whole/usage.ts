// What another process has used, as Linux counts it. Asking costs that process nothing.
import { equal } from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";

const { functions: libc } = process.getBuiltinModule("node:ffi").dlopen("libc.so.6", {
  clock_getcpuclockid: { arguments: ["i32", "pointer"], return: "i32" },
  clock_gettime: { arguments: ["i32", "pointer"], return: "i32" },
});

/** Microseconds of CPU so far, on all its threads, in the kernel too. */
export function cpuOf(pid: number): number {
  const [clock, time] = [new Int32Array(1), new BigInt64Array(2)];
  equal(libc.clock_getcpuclockid(pid, clock), 0);
  equal(libc.clock_gettime(clock[0], time), 0);
  return Number(time[0]) * 1e6 + Number(time[1]) / 1e3;
}

/** The most megabytes that it has had resident. */
export function memoryOf(pid: number): number {
  const [, kib] = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)!;
  return Number(kib) * 1024 / 1e6;
}
