// Deno opens /sys and /dev to its own file functions only under --allow-all. These need no more
// than the --allow-ffi that devices need anyway.
import { check } from "../errors.ts";
import { O_RDONLY } from "./constants.ts";
import { ERRNO } from "./errno.ts";
import type { Sys } from "./sys.ts";

/** Offsets in `struct linux_dirent64`. */
export const DIRENT64 = { d_reclen: 16, d_name: 19 };

/** No attribute in sysfs is longer than this, and no path. */
const PAGE = 4096;

const decoder = new TextDecoder();

/** Devices come and go while they are being listed, so a file that is not there is no failure. */
function isPresent(result: number, path: string): boolean {
  if ([ERRNO.ENOENT, ERRNO.ENODEV].some((errno) => result === -errno)) return false;
  return check(result, "read", path) >= 0;
}

function withFile<T>(sys: Sys, path: string, use: (fd: number) => T): T | undefined {
  const fd = sys.open(path, O_RDONLY);
  if (!isPresent(fd, path)) return undefined;
  try {
    return use(fd);
  } finally {
    sys.close(fd);
  }
}

function textOf(path: string, fill: (into: Uint8Array) => number): string | undefined {
  const bytes = new Uint8Array(PAGE);
  const length = fill(bytes);
  return isPresent(length, path) ? decoder.decode(bytes.subarray(0, length)).trim() : undefined;
}

/** The text of a small file, trimmed, if it exists. */
export function readAttribute(sys: Sys, path: string): string | undefined {
  return withFile(sys, path, (fd) => textOf(path, (into) => sys.read(fd, into)));
}

/** Where a symbolic link points, if it exists. */
export function readLink(sys: Sys, path: string): string | undefined {
  return textOf(path, (into) => sys.readlink(path, into));
}

/** The names in a directory, or none if it does not exist. */
export function readDirectory(sys: Sys, path: string): string[] {
  const names: string[] = [];
  const entries = new Uint8Array(PAGE);
  const view = new DataView(entries.buffer);
  withFile(sys, path, (fd) => {
    for (let length; isPresent(length = sys.getdents(fd, entries), path) && length > 0;) {
      for (let at = 0; at < length; at += view.getUint16(at + DIRENT64.d_reclen, true)) {
        const start = at + DIRENT64.d_name;
        names.push(decoder.decode(entries.subarray(start, entries.indexOf(0, start))));
      }
    }
  });
  return names.filter((name) => name !== "." && name !== "..");
}
