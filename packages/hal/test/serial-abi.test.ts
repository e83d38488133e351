// Has the C compiler check every number that the binding takes on trust.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import process from "node:process";
import { describe, it } from "node:test";
import { needsProgram } from "../../../scripts/needs-program.ts";
import * as abi from "../src/serial/abi.ts";
import * as constants from "../src/sys/constants.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { DIRENT64 } from "../src/sys/files.ts";
import { SIGACTION } from "../src/sys/interrupt-signal.ts";
import { needsLinux } from "./serial-support.ts";

type Claims = [expression: string, value: number][];

const gcc = needsProgram("gcc");

function compile(headers: string[], claims: Claims, flags: string[]) {
  const input = [
    ...headers.map((header) => `#include <${header}>`),
    ...claims.map(([c, value]) => `_Static_assert((unsigned)(${c}) == ${value >>> 0}u, "${c}");`),
  ].join("\n");
  const args = [...flags, "-fsyntax-only", "-xc", "-"];
  const { status, stderr } = spawnSync(gcc.path, args, { input, encoding: "utf8" });
  assert.equal(status, 0, stderr);
}

function layout(struct: string, fields: Record<string, number>): Claims {
  return Object.entries(fields).map(([field, value]) => [
    field === "sizeof"
      ? `sizeof(struct ${struct})`
      : `__builtin_offsetof(struct ${struct}, ${field})`,
    value,
  ]);
}

const numbers = Object.entries(constants).filter(([, value]) =>
  typeof value === "number"
) as Claims;
const isLibcs = ([name]: Claims[0]): boolean => /^(AF|SOCK)_|_OK$/.test(name);

const KERNEL_HEADERS = [
  ...["errno", "ioctls", "poll", "signal", "termbits", "termios", "unistd"].map((name) =>
    `asm/${name}.h`
  ),
  ...["eventpoll", "fcntl", "limits", "major", "serial"].map((name) => `linux/${name}.h`),
];

describe("the numbers of the binding", { skip: needsLinux.skip || gcc.skip }, () => {
  for (const [arch, own] of Object.entries(constants.ARCHITECTURES)) {
    const [cpu, debian] = arch === "x64" ? ["x86_64", "amd64"] : ["aarch64", "arm64"];
    const include = `/usr/${cpu}-linux-gnu/include`;
    const isNative = arch === process.arch;
    const skip = !isNative && !existsSync(include) && `needs linux-libc-dev-${debian}-cross`;
    // Both have the same sizes of integers, so the host's compiler can lay out either's structs.
    const cross = ["-nostdinc", `-I${include}`, "-U__x86_64__", "-U__aarch64__", `-D__${cpu}__`];

    it(`are those of the kernel's headers for ${cpu}`, { skip }, () =>
      compile(KERNEL_HEADERS, [
        ...[ERRNO, abi.REQUEST, abi.FLAG].flatMap((table) => Object.entries<number>(table)),
        ...numbers.filter((claim) => !isLibcs(claim)),
        ...[...abi.RATE_CODES].map(([rate, code]): Claims[0] => [`B${rate}`, code]),
        ...layout("termios2", abi.TERMIOS2),
        ...layout("serial_rs485", abi.SERIAL_RS485),
        ...layout("serial_struct", abi.SERIAL_STRUCT),
        ...layout("serial_icounter_struct", abi.SERIAL_ICOUNTER),
        ...layout("epoll_event", { sizeof: own.epollEventSize, data: own.epollDataOffset }),
        ...layout("pollfd", { sizeof: 8, events: 4, revents: 6 }),
        ["__NR_getdents64", own.getdents64],
        ["__NR_tgkill", own.tgkill],
        ["__NR_gettid", own.gettid],
        ["_IOWR(0xb4, 7, char[592])", constants.ioctlRequest("both", 0xb4, 7, 592)],
        ["_IOW(0x6b, 1, char)", constants.ioctlRequest("write", 0x6b, 1, 1)],
      ], isNative ? [] : cross));
  }

  it("are those of libc's headers", () =>
    compile(["dirent.h", "signal.h", "sys/socket.h", "unistd.h"], [
      ...numbers.filter(isLibcs),
      ...layout("sigaction", SIGACTION),
      ...layout("dirent", DIRENT64),
    ], []));

  it("would be found out if one were wrong", () =>
    assert.throws(() => compile(KERNEL_HEADERS, [["EAGAIN", 12]], []), /EAGAIN/));
});
