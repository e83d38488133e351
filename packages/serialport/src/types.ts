import type { BindingInterface, OpenOptions, PortStatus, SetOptions } from "./interface.ts";
import type { DarwinPortBinding, LinuxPortBinding, WindowsPortBinding } from "./port.ts";

/** How to open a port on Linux. Any other key is ignored. */
export interface LinuxOpenOptions extends OpenOptions {
  /** "none" by default. */
  parity?: "none" | "even" | "odd" | "mark" | "space";
  /** How many bytes a read of an empty port waits for, if `vtime` is 0. 1 by default. */
  vmin?: number;
  /** Any value but 0, the default, has a read end at the first byte, whatever `vmin` is. */
  vtime?: number;
}

/** How to open a port on macOS. */
export type DarwinOpenOptions = LinuxOpenOptions;

/** How to open a port on Windows. */
export interface WindowsOpenOptions extends OpenOptions {
  /** "none" by default. */
  parity?: "none" | "even" | "odd" | "mark" | "space";
  /** How the driver uses RTS under `rtscts`. "handshake" by default. */
  rtsMode?: "handshake" | "enable" | "toggle";
}

/** What `get` gives. */
export interface LinuxPortStatus extends PortStatus {
  /** Whether `set` has turned low latency on, and the driver has taken that. */
  lowLatency: boolean;
}

/** What `set` takes. Each of `brk`, `dtr`, `rts` and `lowLatency` is turned off if it is left out. */
export interface LinuxSetOptions extends SetOptions {
  /** Asks an adapter that gathers input, as FTDI's do, to hand it over at once. */
  lowLatency?: boolean;
}

/** The type of `LinuxBinding`. */
export type LinuxBindingInterface = BindingInterface<LinuxPortBinding, LinuxOpenOptions>;

/** The type of `DarwinBinding`. */
export type DarwinBindingInterface = BindingInterface<DarwinPortBinding, DarwinOpenOptions>;

/** The type of `WindowsBinding`. */
export type WindowsBindingInterface = BindingInterface<WindowsPortBinding, WindowsOpenOptions>;

/** What `autoDetect` gives. */
export type AutoDetectTypes =
  | DarwinBindingInterface
  | LinuxBindingInterface
  | WindowsBindingInterface;
