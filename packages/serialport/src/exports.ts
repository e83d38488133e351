export type * from "./interface.ts";
export { autoDetect, DarwinBinding, LinuxBinding, WindowsBinding } from "./binding.ts";
export { BindingsError } from "./errors.ts";
export { DarwinPortBinding, LinuxPortBinding, WindowsPortBinding } from "./port.ts";
export type * from "./types.ts";

/** Tells this package from `@serialport/bindings-cpp`, when an override has given it that name. */
export const isPendant = true;
