import type { Buffer } from "node:buffer";
import process from "node:process";
import { DeviceError, type DeviceErrorKind } from "../../errors.ts";
import { hasNativeBackEnd } from "../../sys/ffi/choose.ts";
import { requireOptional } from "../../sys/optional-package.ts";

const PACKAGE = "@serialport/bindings-cpp";
/** Its name where an override has given the usual one to @pendant/serialport. */
const ALIAS = `${PACKAGE}-original`;

/** An open port of that package's. */
export interface BindingPort {
  /** A file descriptor if there is a `poller`, which there is except on Windows. */
  readonly fd: number | null;
  readonly poller?: { stop(): void };
  read(buffer: Buffer, offset: number, length: number): Promise<{ bytesRead: number }>;
  write(buffer: Buffer): Promise<void>;
  update(options: { baudRate: number }): Promise<void>;
  set(lines: { dtr: boolean; rts: boolean; brk: boolean; lowLatency: boolean }): Promise<void>;
  get(): Promise<{ cts: boolean; dsr: boolean; dcd: boolean }>;
  /** Discards both the input and the output that the system holds. */
  flush(): Promise<void>;
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** A port as that package lists it. The ids are in hexadecimal. */
export type ListedPort =
  & { readonly path: string }
  & Partial<Record<"vendorId" | "productId" | "serialNumber" | "manufacturer", string>>
  & Partial<Record<"pnpId" | "locationId", string>>;

/** What is used of that package. Its own types are not, since it need not be installed. */
export interface Binding {
  list(): Promise<ListedPort[]>;
  open(options: Record<string, unknown>): Promise<BindingPort>;
}

interface BindingModule {
  readonly isPendant?: boolean;
  autoDetect(): Binding;
}

let forced: (() => BindingModule) | undefined;

/** Whether this machine's own ports are reached through that package. */
export function usesBinding(): boolean {
  return forced !== undefined || !hasNativeBackEnd();
}

/** For tests: until the result is disposed, ports are opened through what `load` gives. */
export function forceBinding(load: () => BindingModule = requireBinding): Disposable {
  const previous = forced;
  forced = load;
  return { [Symbol.dispose]: () => void (forced = previous) };
}

/** Loads the package, on behalf of `operation` on `path`. */
export function loadBinding(operation: string, path: string): Binding {
  const refusal = (
    reason: string,
    cause?: unknown,
    kind: DeviceErrorKind = "unsupported",
  ): Error => {
    const place = `on ${process.platform} ${process.arch}, serial ports need ${PACKAGE}`;
    return new DeviceError({ kind, operation, path, reason: `${place}${reason}`, cause });
  };
  if ("Deno" in globalThis || "Bun" in globalThis) {
    throw refusal(", which works only on Node. Use Node, or a tcp:// or rfc2217:// port.");
  }
  // It puts its handles on the main thread's event loop, whichever thread calls it.
  if (!process.getBuiltinModule("node:worker_threads").isMainThread) {
    throw refusal(", which works only on the main thread. Open the port there.");
  }
  let module: BindingModule;
  try {
    module = (forced ?? requireBinding)();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === "MODULE_NOT_FOUND") throw refusal(`. Run \`npm install ${PACKAGE}\`.`, cause);
    if (code !== "ERR_DLOPEN_DISABLED") throw refusal(`, which did not load: ${message}`, cause);
    throw refusal(", and Node needs --allow-addons to load it.", cause, "permission");
  }
  if (!module.isPendant) return module.autoDetect();
  throw refusal(
    ", but an override has replaced it with @pendant/serialport, which is built on this package. " +
      `Keep the override, and run \`npm install ${ALIAS}@npm:${PACKAGE}@13\`.`,
  );
}

function requireBinding(): BindingModule {
  const module = requireOptional<BindingModule>(PACKAGE);
  try {
    return module.isPendant ? requireOptional(ALIAS) : module;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return module;
    throw error;
  }
}
