// Debian's systemd and udev for the guest. They are unpacked, so nothing of them runs on the host.
import { globSync, lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { command } from "./command.ts";
import { librariesOf, type Userland } from "./initramfs.ts";

/** With the libraries that the smallest Debian may lack. */
const PACKAGES = "systemd udev libsystemd-shared libapparmor1 libcap2 libip4tc2 libkmod2 " +
  "libseccomp2";
const PROGRAMS = [
  "lib/systemd/systemd{,-journald}",
  "bin/{systemctl,journalctl,udevadm}",
  "usr/bin/systemd-analyze",
];
/** Without the folders that would make these targets start the rest of a Debian system. */
const SETTINGS = [
  "lib/systemd/system/*.{target,slice}",
  "lib/systemd/system/systemd-{journald,udevd}{,-control,-kernel}.{service,socket}",
  "lib/udev/rules.d/{50-udev-default,60-serial,99-systemd}.rules",
];
const WRITTEN = {
  passwd: "root:x:0:0::/root:/bin/sh\n",
  group: "root:x:0:\ntty:x:5:\ndialout:x:20:\n",
  "os-release": "ID=debian\n",
  "machine-id": `${"0123456789abcdef".repeat(2)}\n`,
};

/** Downloads them into the empty folder `root`, and gives the files that the guest needs. */
export function systemdUserland(root: string): Userland {
  command("apt-get", ["download", ...PACKAGES.split(" ")], { cwd: root });
  for (const archive of globSync(join(root, "*.deb"))) {
    command("dpkg-deb", ["--extract", archive, root]);
  }
  for (const [name, text] of Object.entries(WRITTEN)) writeFileSync(join(root, "etc", name), text);
  const find = (patterns: string[]): string[] => globSync(patterns.map((each) => join(root, each)));
  const folders = find(["{,usr/}lib/*-linux-gnu{,/systemd}"]);
  const programs = find(PROGRAMS);
  const paths = [
    ...programs,
    ...programs.flatMap((program) => librariesOf(program, folders)),
    ...find([...SETTINGS, `etc/{${Object.keys(WRITTEN)}}`]).filter((f) => lstatSync(f).isFile()),
  ];
  return new Map([
    ...paths.map((path): [string, string] => [path.replace(root, ""), path]),
    ["/lib/systemd/systemd-udevd", join(root, "bin/udevadm")],
  ]);
}

/** A script that hands the guest to systemd, which runs `script` and powers off. */
export function underSystemd(script: string): string {
  return `mkdir -p /etc/systemd/system /etc/udev/rules.d /var/tmp /run
cat >/test.sh <<'END_OF_TEST'
${script}
END_OF_TEST
cat >/etc/systemd/system/test.service <<END
[Unit]
Wants=systemd-journald.socket systemd-udevd-control.socket systemd-udevd-kernel.socket
Wants=systemd-journald.service systemd-udevd.service
After=systemd-journald.service systemd-udevd.service
[Service]
ExecStart=/bin/sh /test.sh
ExecStopPost=/bin/poweroff -f
StandardOutput=file:/dev/console
END
exec /lib/systemd/systemd --unit=test.service --show-status=no
`;
}
