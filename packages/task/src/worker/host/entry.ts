import { SERVE_KEY } from "../transport/protocol.ts";

/** The serving side, for a job module that does not import it. A CommonJS bundle has no URL. */
export const SERVE_URL: string | undefined = import.meta.url && new URL(
  `../inside/serve.${import.meta.url.endsWith(".ts") ? "ts" : "js"}`,
  import.meta.url,
).href;

// The job module loads first, since it may bring its own copy of the serving side.
const SOURCE = `
  import { workerData } from "node:worker_threads";
  const key = Symbol.for("${SERVE_KEY}");
  const loading = import(workerData.module);
  const failure = await loading.then(() => {}, (error) => error);
  if (!globalThis[key]) await import(workerData.serve).catch((cause) => {
    throw failure ?? Error('A bundled job module must import "@pendant/task/worker".', { cause });
  });
  globalThis[key](workerData, loading);`;

/**
 * What every worker starts from. No other kind of entry works everywhere: Deno refuses an `https:`
 * one, and a bundle has no file of this package.
 */
export const ENTRY: URL = new URL(
  `data:text/javascript,${encodeURIComponent(SOURCE.replace(/\s+/g, " "))}`,
);

/** Cuts the entry's long URL out of a runtime's "cannot find module" message. */
export function withoutEntry(message: string): string {
  return message.replace(/ (imported )?from \W?data:text\/javascript,.*/, "");
}
