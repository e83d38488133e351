import { needsLinux } from "./serial-support.ts";

export const isNode = !("Deno" in globalThis || "Bun" in globalThis);
export const needsNode = { skip: !isNode && "@serialport/bindings-cpp works only on Node" };
export const needsNodeOnLinux = { skip: needsNode.skip || needsLinux.skip };
