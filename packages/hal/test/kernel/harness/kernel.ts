// Unpacks Debian's kernel into a cache, and builds the test modules against it.
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { command } from "./command.ts";
import type { Machine } from "./machine.ts";

/** A long-term series. The point release is whichever the mirror has. */
const SERIES = "6.12";
const BORROWED = ["kernel/irq/irq_sim.c", "drivers/gpio/gpio-sim.c", "drivers/i2c/i2c-stub.c"];
const STOCK = "virtio_pci 9pnet_virtio 9p configfs i2c-dev spidev 8250_pci xhci-pci ftdi_sio " +
  "option cdc-acm dummy_hcd libcomposite usb_f_acm usb_f_serial usb_f_fs " +
  "can-raw can-isotp vcan vxcan sch_tbf evdev uinput softdog";
const OWN = fileURLToPath(new URL("../module", import.meta.url));

export interface Kernel {
  readonly image: string;
  /** In the order in which they must be loaded. */
  readonly modules: string[];
}

export function prepareKernel(machine: Machine, cache: string): Kernel {
  const release = newestRelease(machine);
  const root = join(cache, release);
  if (!fs.existsSync(root)) {
    console.log(`Downloading Linux ${release} into ${cache}`);
    // An interrupted download must never pass for a finished one.
    const partial = `${root}.partial`;
    fs.rmSync(partial, { recursive: true, force: true });
    unpack(release, machine, partial);
    fs.renameSync(partial, root);
  }
  return {
    image: join(root, `boot/vmlinuz-${release}`),
    modules: [...stockModules(root, release), ...buildModules(root, release)],
  };
}

function newestRelease({ arch }: Machine): string {
  const name = `linux-image-${SERIES}-${arch}`;
  const release = /Depends: linux-image-(\S+)/.exec(command("apt-cache", ["depends", name]))?.[1];
  if (release !== undefined) return release;
  throw new Error(`apt has no ${name}. Enable bookworm-security, then run apt-get update.`);
}

function unpack(release: string, { arch }: Machine, root: string): void {
  const version = release.slice(0, -`-${arch}`.length);
  fs.mkdirSync(join(root, "build"), { recursive: true });
  command("apt-get", [
    "download",
    `linux-image-${release}`,
    `linux-headers-${release}`,
    `linux-headers-${version}-common`,
    `linux-kbuild-${version}`,
    `linux-source-${SERIES}`,
  ], { cwd: root });
  for (const archive of fs.globSync(join(root, "*.deb"))) {
    command("dpkg-deb", ["--extract", archive, root]);
    fs.rmSync(archive);
  }
  command("/sbin/depmod", ["--basedir", root, release]);

  const source = join(root, `usr/src/linux-source-${SERIES}.tar.xz`);
  const members = BORROWED.map((path) => `linux-source-${SERIES}/${path}`);
  command("tar", ["-xJf", source, "--occurrence", "--transform=s,.*/,,", ...members], {
    cwd: join(root, "build"),
  });
  fs.rmSync(source);

  // The interrupt simulator is written to be built in, and calls a function that modules cannot.
  edit(
    join(root, "build/irq_sim.c"),
    (text) =>
      text.replace("irq_to_desc(irqnum)", "irq_data_to_desc(irq_get_irq_data(irqnum))") +
      '#include <linux/module.h>\nMODULE_DESCRIPTION("irq_sim");\nMODULE_LICENSE("GPL");\n',
  );
  const headers = join(root, `usr/src/linux-headers-${release}`);
  edit(join(headers, "Makefile"), (text) => text.replaceAll("/usr/src/", "../"));
  // With this file present the build wants pahole, to write type information that nothing reads.
  fs.rmSync(join(headers, "vmlinux"), { force: true });
}

function edit(path: string, change: (text: string) => string): void {
  fs.writeFileSync(path, change(fs.readFileSync(path, "utf8")));
}

function stockModules(root: string, release: string): string[] {
  const plan = command("/sbin/modprobe", [
    ...["--dirname", root, "--set-version", release, "--show-depends", "--all"],
    ...STOCK.split(" "),
  ]);
  return [...new Set(Array.from(plan.matchAll(/^insmod (\S+)/gm), ([, path]) => path))];
}

function buildModules(root: string, release: string): string[] {
  const build = join(root, "build");
  fs.cpSync(OWN, build, { recursive: true, preserveTimestamps: true });
  const headers = join(root, `usr/src/linux-headers-${release}`);
  command("make", ["-j2", "-C", headers, `M=${build}`, "modules"]);
  return [...BORROWED, "pendant_i2c.c", "pendant_spi.c", "pendant_pwm.c"]
    .map((source) => join(build, `${basename(source, ".c")}.ko`));
}
