import process from "node:process";
import { chooseFfi, hasNativeBackEnd } from "../sys/ffi/choose.ts";
import { Struct } from "../sys/struct.ts";

declare const Deno: {
  permissions: { querySync(permission: { name: string; variable?: string }): { state: string } };
};

/** Longer than any value that systemd sets. */
const MAX_VALUE = 256;

let getenv: ((name: string) => string) | undefined;

/**
 * One of the variables that systemd sets for a service, or "". It never has Deno prompt or throw,
 * since most programs that ask are not services.
 */
export function readVariable(name: "NOTIFY_SOCKET" | "WATCHDOG_USEC" | "WATCHDOG_PID"): string {
  const access = permission("env", name);
  if (access === "granted") return process.env[name] ?? "";
  // Sending takes --allow-ffi. A service that has it must not time out for want of a second flag.
  const mayAskLibc = access === "prompt" && permission("ffi") === "granted" && hasNativeBackEnd();
  return mayAskLibc ? (getenv ??= bindGetenv())(name) : "";
}

function permission(name: string, variable?: string): string {
  return "Deno" in globalThis ? Deno.permissions.querySync({ name, variable }).state : "granted";
}

function bindGetenv(): (name: string) => string {
  const { bind, size } = chooseFfi("the environment");
  const find = bind("getenv", ["buffer"], "u64");
  const copy = bind("strncpy", ["buffer", "u64", "u64"], "u64");
  return (name) => {
    const value = new Struct(MAX_VALUE);
    const address = find(new TextEncoder().encode(`${name}\0`));
    if (address) copy(value.bytes, size(address), size(MAX_VALUE));
    return value.text(0, MAX_VALUE);
  };
}
