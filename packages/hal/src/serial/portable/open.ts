import { checkPath } from "../../arguments.ts";
import type { Steps } from "../../steps.ts";
import type { SerialOptions } from "../options.ts";
import { SerialPort } from "../port.ts";
import type { SerialSettings } from "../settings.ts";
import { loadBinding } from "./binding.ts";
import { checkSettings, noteClosing } from "./handle.ts";
import { outcomeOf } from "./promises.ts";
import { BindingUart } from "./uart.ts";

/** Opens a port through the binding. That cannot be withdrawn, so a dropped open is closed again. */
export function* openPortablePort(
  path: string,
  settings: SerialSettings,
  options: SerialOptions,
): Steps<SerialPort> {
  checkSettings("open", checkPath(path), settings);
  const opening = BindingUart.open(loadBinding("open", path), path, settings, options);
  let port: SerialPort | undefined;
  try {
    return port = new SerialPort((yield outcomeOf(opening)) as BindingUart, options);
  } finally {
    if (port === undefined) noteClosing(path, opening.then((uart) => uart.closeRead()));
  }
}
