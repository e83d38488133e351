// Boots the guest, and plays the world outside it: what its serial ports reach, and who unplugs them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { notInstalled } from "./command.ts";
import type { Machine } from "./machine.ts";
import { REQUEST, type Request, USB_SERIAL_NUMBER } from "./requests.ts";

const TIME_LIMIT = 20 * 60_000;

export interface Guest {
  readonly machine: Machine;
  readonly kernel: string;
  readonly initramfs: string;
  /** The folder that the guest sees, read-only, as /project. */
  readonly project: string;
  /** A private folder for sockets. */
  readonly scratch: string;
  /** Whether an instruction takes 1 ns of the guest's time, however slow the emulation is. */
  readonly isTimed: boolean;
  /** Takes each line of the console. By default they are printed. */
  readonly onLine?: (line: string) => void;
}

/** Runs the guest until it powers off, and gives the runtimes that reported a pass. */
export async function boot(guest: Guest): Promise<string[]> {
  const echoPath = join(guest.scratch, "echo");
  const controlPath = join(guest.scratch, "control");
  let control: Socket | undefined;
  const send = (execute: string, args = {}) =>
    control!.write(`${JSON.stringify({ execute, arguments: args })}\n`);
  const servers = [
    await listen(echoPath, (socket) => socket.pipe(socket)),
    await listen(controlPath, (socket) => {
      control = socket;
      createInterface(socket).on("line", (line) => {
        if ("error" in JSON.parse(line)) console.error(`QEMU refused a request: ${line}`);
      });
      send("qmp_capabilities");
    }),
  ];

  const passed: string[] = [];
  let plugs = 0;
  const actions: Record<Request, (argument: string) => unknown> = {
    "plug-usb"() {
      const id = `usb${++plugs}`;
      const addr = { type: "unix", data: { path: echoPath } };
      send("chardev-add", { id, backend: { type: "socket", data: { addr, server: false } } });
      send("device_add", { driver: "usb-serial", id, chardev: id, serial: USB_SERIAL_NUMBER });
    },
    "unplug-usb": () => send("device_del", { id: `usb${plugs}` }),
    "passed": (runtime) => passed.push(runtime),
  };

  const qemu = spawn(guest.machine.qemu, qemuArguments(guest, echoPath, controlPath), {
    stdio: ["ignore", "pipe", "inherit"],
    timeout: TIME_LIMIT,
  });
  createInterface(qemu.stdout).on("line", (line) => {
    const [output, request] = line.split(REQUEST);
    if (request === undefined || output !== "") (guest.onLine ?? console.log)(output);
    if (request === undefined) return;
    const [name, argument] = request.split(" ");
    actions[name as Request](argument);
  });
  try {
    await once(qemu, "close");
  } catch (error) {
    throw notInstalled(guest.machine.qemu, error as Error);
  } finally {
    for (const server of servers) server.close();
  }
  return passed;
}

async function listen(path: string, serve: (socket: Socket) => void): Promise<Server> {
  // QEMU resets its connections when the guest powers off.
  const server = createServer((socket) => serve(socket.on("error", () => socket.destroy())));
  await once(server.listen(path), "listening");
  return server;
}

function qemuArguments(guest: Guest, echoPath: string, controlPath: string): string[] {
  const { machine, kernel, initramfs, project } = guest;
  return [
    machine.board,
    // With one processor, an interrupt is handled before the test that caused it goes on.
    ["-accel", "tcg", "-smp", "1", "-m", "2048"],
    guest.isTimed ? ["-icount", "shift=0"] : [],
    ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio"],
    ["-kernel", kernel, "-initrd", initramfs],
    ["-append", `console=${machine.console} quiet panic=-1`],
    ["-virtfs", `local,path=${project},mount_tag=project,security_model=none,readonly=on`],
    ["-qmp", `unix:${controlPath}`],
    ["-device", "qemu-xhci"],
    ["-chardev", `socket,id=uart,path=${echoPath}`, "-device", "pci-serial,chardev=uart"],
  ].flat();
}
