// What a test that runs in the guest can find there, and ask of the host.
import {
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { REQUEST, type Request } from "./harness/requests.ts";

export { USB_SERIAL_NUMBER } from "./harness/requests.ts";

/** A 16550A on the PCI bus. The host echoes what it sends. */
export function uartPath(): string {
  const name = readdirSync("/sys/class/tty").find((name) =>
    name.startsWith("ttyS") && realpathSync(`/sys/class/tty/${name}`).includes("/pci")
  );
  return `/dev/${name}`;
}

/** Plugs in an FTDI adapter (0403:6001), and gives its path. The host echoes what it sends. */
export async function plugUsb(): Promise<string> {
  ask("plug-usb");
  return await probedPort("ttyUSB");
}

/** Waits for a USB port whose name starts with `prefix`, and gives its path once it can be opened. */
export async function probedPort(prefix: string): Promise<string> {
  await until(() => portPath(prefix) !== undefined);
  const path = portPath(prefix)!;
  // The file appears during the driver's probe, which refuses opens. This read waits for the lock
  // that the probe holds.
  const [device] = realpathSync(`/sys/class/tty/${basename(path)}`).match(/^.*\/\d+-[\d.]+\//)!;
  readFileSync(`${device}bConfigurationValue`);
  return path;
}

/** Pulls the adapter out, and waits until its device file has gone. */
export async function unplugUsb(): Promise<void> {
  const path = portPath("ttyUSB");
  if (path === undefined) return;
  ask("unplug-usb");
  await until(() => !existsSync(path));
}

/** Waits for the kernel to catch up. */
export async function until(condition: () => boolean): Promise<void> {
  const deadline = performance.now() + 30_000;
  while (!condition()) {
    if (performance.now() > deadline) throw new Error(`Still false after 30 s: ${condition}`);
    await delay(10);
  }
}

function portPath(prefix: string): string | undefined {
  const name = readdirSync("/dev").find((name) => name.startsWith(prefix));
  return name && `/dev/${name}`;
}

function ask(request: Request): void {
  writeFileSync("/dev/console", `${REQUEST}${request}\n`);
}

/** How many of this process's descriptors lead to a path that matches. */
export function countDescriptors(path: RegExp): number {
  return readdirSync("/proc/self/fd").filter((fd) => {
    try {
      return path.test(readlinkSync(`/proc/self/fd/${fd}`));
    } catch (error) {
      // Closed since the listing: its own descriptor, or one of another thread.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
      throw error;
    }
  }).length;
}
