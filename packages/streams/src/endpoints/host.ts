import type * as Fs from "node:fs";
import type * as Stream from "node:stream";
import type * as Timers from "node:timers";

/** The `process` of Node, Deno or Bun. Browsers have none. */
export const host = (globalThis as {
  process?: {
    platform: string;
    exitCode?: unknown;
    stderr: { isTTY?: boolean };
    getBuiltinModule?(name: "node:fs"): typeof Fs;
    getBuiltinModule?(name: "node:stream"): typeof Stream;
    getBuiltinModule?(name: "node:timers"): typeof Timers;
  };
}).process;

export const IS_DENO: boolean = "Deno" in globalThis;
export const IS_BUN: boolean = "Bun" in globalThis;

/** `node:fs`, if there is one. The main entry cannot import it, since it also runs in browsers. */
export function fileSystem(): typeof Fs | undefined {
  return host?.getBuiltinModule?.("node:fs");
}

/**
 * Calls back after `ms`, unless the process has ended or the result has been called. It is for
 * sockets, which browsers lack. The global timers of Deno 2.5 have no `unref`.
 */
export function inBackgroundAfter(ms: number, callback: () => void): () => void {
  const { clearTimeout, setTimeout } = host!.getBuiltinModule!("node:timers");
  const timer = setTimeout(callback, ms).unref();
  return () => clearTimeout(timer);
}

/** Makes the exit code 1, unless it already says that something failed. */
export function failProcess(): void {
  if (host !== undefined) host.exitCode ||= 1;
}

/** The `code` of a system error. */
export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | undefined)?.code;
}
