import process from "node:process";

/** What differs between the two kinds of guest. */
export interface Machine {
  /** Debian's name for the architecture. */
  readonly arch: string;
  readonly qemu: string;
  readonly board: string[];
  readonly console: string;
}

export const MACHINES: Record<string, Machine> = {
  arm64: {
    arch: "arm64",
    qemu: "qemu-system-aarch64",
    board: ["-M", "virt", "-cpu", "cortex-a72"],
    console: "ttyAMA0",
  },
  x64: {
    arch: "amd64",
    qemu: "qemu-system-x86_64",
    board: ["-M", "q35", "-cpu", "max"],
    console: "ttyS0",
  },
};

/** A guest like the host, so that it can run the host's own runtimes. */
export function hostMachine(): Machine {
  if (process.platform === "linux" && process.arch in MACHINES) return MACHINES[process.arch];
  throw new Error(
    `The kernel tests need Debian 12 on x86_64 or aarch64, not ${process.platform} on ${process.arch}.`,
  );
}
