import { Buffer } from "node:buffer";

/** What the worker of one stream does. */
export interface Jobs {
  /** Makes the endpoint and lists which of `read` and `write` it has, if `name` is a function. */
  open(name: string, args: readonly unknown[]): string[] | undefined;
  read(): unknown;
  write(bytes: Uint8Array): number;
  flush(): void;
  close(): void;
}

// The exports of a CommonJS module are in its `default`. A source may reuse its buffer.
const SOURCE = `
  let endpoint;
  export async function open(name, args) {
    const make = [module[name], module.default?.[name]].find((each) => typeof each === "function");
    if (make === undefined) return;
    endpoint = await make(...args);
    return ["read", "write"].filter((method) => typeof endpoint?.[method] === "function");
  }
  export async function read() {
    const chunk = await endpoint.read();
    return chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk;
  }
  export async function write(bytes) {
    const { length } = bytes;
    return await endpoint.write(bytes) ?? length;
  }
  export async function flush() { await endpoint.flush?.(); }
  export async function close() { await endpoint?.close?.(); }`;

/** The job module for the endpoints of `module`. It is text, since a bundle has no file of ours. */
export function jobsFor(module: string): string {
  const load = `const module = await import(${JSON.stringify(module)});`;
  // Up to 1.3, Bun takes what follows the URL's last dot for a file's extension.
  return `data:text/javascript;base64,${Buffer.from(load + SOURCE).toString("base64")}`;
}
