import type { SerialOptions } from "../options.ts";
import type { SerialSettings } from "../settings.ts";
import type { Binding, BindingPort } from "./binding.ts";
import { lackError, setUpError } from "./errors.ts";

/** The closes that are under way, by path. An open waits for them, or it would find the port busy. */
const closing = new Map<string, Promise<unknown>>();

/** Has opens of `path` wait until `closed` has settled. */
export function noteClosing(path: string, closed: Promise<unknown>): void {
  const all: Promise<unknown> = Promise.allSettled([closing.get(path), closed])
    .then(() => closing.get(path) === all && closing.delete(path));
  closing.set(path, all);
}

/** Throws if `settings` has what the binding cannot do anywhere. */
export function checkSettings(operation: string, path: string, settings: SerialSettings): void {
  if (settings.rs485) throw lackError(operation, path, "set rs485");
  if (!settings.hangUpOnClose) throw lackError(operation, path, "turn hangUpOnClose off");
}

/** Opens a port of the binding's. */
export async function openHandle(
  binding: Binding,
  operation: string,
  path: string,
  { baudRate, dataBits, parity, stopBits, flowControl }: SerialSettings,
  { exclusive = true }: Pick<SerialOptions, "exclusive">,
): Promise<BindingPort> {
  // A change of settings is part of what a close waits for.
  if (operation === "open") await closing.get(path);
  const isSoftware = flowControl === "software";
  const flow = { rtscts: flowControl === "hardware", xon: isSoftware, xoff: isSoftware };
  const framing = { baudRate, dataBits, parity, stopBits };
  try {
    const lock = exclusive === true || exclusive === "advisory";
    return await binding.open({ path, lock, ...framing, ...flow });
  } catch (cause) {
    throw setUpError(operation, path, cause);
  }
}
