// Unchanged `serialport` on Pendant's binding, against the same code on its own. The work is that
// of the serial rows. The binding gives promises, so it counts as Pendant by `await`.
import { ok } from "node:assert/strict";
import { createRequire } from "node:module";
import type { Row } from "../row.ts";
import { rows as serialRows } from "./serial.ts";

/** Does for this process what the override in a package.json does. */
async function override(): Promise<void> {
  const exports = await import("@pendant/serialport");
  const require = createRequire(import.meta.url);
  const id = createRequire(require.resolve("serialport")).resolve("@serialport/bindings-cpp");
  require.cache[id] = { id, filename: id, loaded: true, exports } as NodeJS.Module;
  const { SerialPort } = await import("serialport");
  ok(SerialPort.binding as unknown === exports.autoDetect(), "The override did not take effect");
}

function onBothBindings(row: Row): Row {
  const { serialport } = row.contenders;
  return {
    ...row,
    name: row.name.replace("serial", "serialport's binding:"),
    headline: false,
    contenders: { await: () => override().then(serialport), serialport },
  };
}

export const rows: Row[] = serialRows
  .filter(({ name }) => /^serial (round trip|bulk)/.test(name))
  .map(onBothBindings);
