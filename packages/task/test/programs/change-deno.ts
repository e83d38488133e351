// Stands for another version of Deno. It is imported before the task package, which looks once.
import process from "node:process";

const CORES = {
  "no internals": () => undefined,
  changed: (core) => ({ ...core, setAsyncContext() {} }),
};

const change = CORES[process.argv[2]];
if ("Deno" in globalThis && change !== undefined) {
  Deno.another = { core: change(Deno[Deno.internal].core) };
  Object.defineProperty(Deno, "internal", { value: "another" });
}
