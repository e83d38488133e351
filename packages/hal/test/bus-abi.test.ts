import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import process from "node:process";
import { test } from "node:test";
import * as can from "../src/can/abi.ts";
import * as gpio from "../src/gpio/abi.ts";
import * as i2c from "../src/i2c/abi.ts";
import * as spi from "../src/spi/abi.ts";
import * as inotify from "../src/sys/inotify.ts";

const HEADERS = [
  ...["gpio", "i2c", "i2c-dev", "spi/spidev", "inotify"],
  ...["can", "can/error", "can/isotp", "can/raw", "if", "sock_diag", "sockios"],
].map((name) => `linux/${name}.h`);

/** What C must agree with: a constant, a macro of one argument, or a struct's size and offsets. */
function claims(name: string, value: unknown): string[] {
  if (typeof value === "number") return [`${name} == ${value}u`];
  if (typeof value === "function") return [1, 2, 511].map((n) => `${name}(${n}) == ${value(n)}u`);
  const type = `${name === "i2c_smbus_data" ? "union" : "struct"} ${name}`;
  return Object.entries(value as object).map(([field, at]) =>
    `${field === "sizeof" ? `sizeof(${type})` : `offsetof(${type}, ${field})`} == ${at}`
  );
}

function compile(all: string[]) {
  const input = [
    "#define _GNU_SOURCE",
    ...["stddef.h", "sys/socket.h", "asm/ioctls.h", ...HEADERS].map((header) =>
      `#include <${header}>`
    ),
    ...all.map((claim) => `_Static_assert(${claim}, "");`),
  ].join("\n");
  const compiler = process.env.CC ?? "gcc";
  return spawnSync(compiler, ["-fsyntax-only", "-x", "c", "-"], { input, encoding: "utf8" });
}

const canCompile = process.platform === "linux" && compile([]).status === 0;
const skip = !canCompile && !process.env.PENDANT_REQUIRE_PEERS && "needs gcc and linux-libc-dev";

test(
  "every CAN, GPIO, I2C, SPI and inotify constant and layout is that of the kernel's headers",
  { skip },
  () => {
    const { DirectoryWatch: _, ...events } = inotify;
    const all = Object.entries({ ...can, ...gpio, ...i2c, ...spi, ...events }).flatMap((entry) =>
      claims(...entry)
    );
    const { status, stderr } = compile(all);
    assert.equal(status, 0, stderr);
    assert.notEqual(compile(claims("i2c_msg", { buf: 6 })).status, 0, "a wrong claim compiled");
  },
);
