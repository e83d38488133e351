// Node 22 cannot parse `using`, so a file that has one is compiled as it loads. Node 22.12 cannot
// strip types either, and runs its hooks on a thread of their own.
import module from "node:module";
import process from "node:process";

// Otherwise esbuild keeps a thread and a child process, which the tests of leaks would count.
process.env.ESBUILD_WORKER_THREADS = "0";
const require = module.createRequire(import.meta.url);

function compile(source) {
  const { code } = require("esbuild").transformSync(String(source), {
    loader: "ts",
    target: "node22",
    tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
  });
  return { format: "module", source: code };
}

/** The hook of Node 22.12. */
export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return await next(url, context);
  return compile((await next(url, { ...context, format: "module" })).source);
}

if (module.registerHooks !== undefined) {
  module.registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      const hasUsing = url.endsWith(".ts") && /\busing \w+ (=|of) /.test(loaded.source);
      return hasUsing ? compile(loaded.source) : loaded;
    },
  });
} else if (!import.meta.url.endsWith("?hooks")) module.register(`${import.meta.url}?hooks`);
