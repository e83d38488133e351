import { needsLinux } from "./serial-support.ts";

export const isNode = !("Deno" in globalThis || "Bun" in globalThis);
export const needsNode = { skip: !isNode && "@serialport/bindings-cpp works only on Node" };
export const needsNodeOnLinux = { skip: needsNode.skip || needsLinux.skip };

/** The real package, with ports that have no poller, so that they are driven as on Windows. */
export function withoutPoller(real) {
  const open = async (options) => {
    const port = await real.autoDetect().open(options);
    return new Proxy(port, {
      get: (_, name) => name === "poller" ? undefined : port[name]?.bind?.(port) ?? port[name],
    });
  };
  return { autoDetect: () => ({ ...real.autoDetect(), open }) };
}
