// Node 22 strips types but cannot parse `using`, so a file that has one is compiled as it loads.
import { createRequire, registerHooks } from "node:module";
import process from "node:process";

// Otherwise esbuild keeps a thread and a child process, which the tests of leaks would count.
process.env.ESBUILD_WORKER_THREADS = "0";
const require = createRequire(import.meta.url);

registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!url.endsWith(".ts") || !/\busing \w+ (=|of) /.test(loaded.source)) return loaded;
    const { code } = require("esbuild").transformSync(String(loaded.source), {
      loader: "ts",
      target: "node22",
      tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
    });
    return { format: "module", source: code };
  },
});
