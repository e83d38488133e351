import process from "node:process";
import type { SerialPort } from "@pendant/hal";

const ports = new Set<WeakRef<SerialPort>>();
const forget = new FinalizationRegistry<WeakRef<SerialPort>>((port) => ports.delete(port));
let isListening = false;

/**
 * Has `process.exit` cut a write short in silence. Hal would report the rest as lost and fail the
 * process, but `serialport` has not told the program that it was written.
 */
export function discardUnsentAtExit(port: SerialPort): void {
  const reference = new WeakRef(port);
  ports.add(reference);
  forget.register(port, reference);
  if (isListening) return;
  isListening = true;
  process.prependListener("exit", () => ports.forEach((each) => each.deref()?.discardUnsent()));
}
