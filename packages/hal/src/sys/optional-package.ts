import process from "node:process";

/** Where the search for an optional package begins. A CommonJS bundle has no `import.meta`. */
export function ownLocation(): string {
  return import.meta.url ?? __filename;
}

/** Loads a package that the user may have installed, in a way that no bundler follows. */
export function requireOptional<T>(name: string): T {
  return process.getBuiltinModule("node:module").createRequire(ownLocation())(name);
}
