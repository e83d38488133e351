import { REQUEST } from "./requests.ts";

const NODE_FLAGS = "--conditions=pendant-source --disable-warning=ExperimentalWarning --test " +
  "--test-isolation=none --test-timeout=600000 --test-reporter=spec";

/** Each runtime's test runner, one test at a time: the tests share the guest's devices. */
export const RUNNERS: Record<string, string> = {
  deno: "deno test --allow-all --no-check",
  bun: "bun test --conditions=pendant-source --timeout=600000",
  node: `node ${NODE_FLAGS}`,
  // Without its built-in FFI, Node takes the path of versions 22 and 24.
  koffi: `node --no-experimental-ffi ${NODE_FLAGS}`,
};

/** A shell script that runs `files` on a runtime, and tells the host if they pass. */
export function testScript(runtime: string, files: string[]): string {
  return `${RUNNERS[runtime]} ${
    files.join(" ")
  } </dev/null && echo "${REQUEST}passed ${runtime}"\n`;
}
