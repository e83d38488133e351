import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";

/**
 * Finds a program that a test needs, and gives the test's `skip` option if it is missing.
 * @throws {Error} instead, if PENDANT_REQUIRE_PEERS is set, as it is in CI.
 */
export function needsProgram(name: string): { path: string; skip: string | false } {
  // Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH.
  const folders = [...process.env.PATH!.split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
  if (path !== undefined) return { path, skip: false };
  return { path: name, skip: missing(name) };
}

/** As `needsProgram`, for the C compiler and a header that the Debian package `name` has. */
export function needsHeader(header: string, name: string): { skip: string | false } {
  return existsSync(join("/usr/include", header)) ? needsProgram("gcc") : { skip: missing(name) };
}

/** As `needsProgram`, for a file that the Debian package `name` has. */
export function needsFile(path: string, name: string): { skip: string | false } {
  return { skip: !existsSync(path) && missing(name) };
}

function missing(name: string): string {
  const reason = `${name} is not installed. On Debian: apt-get install ${name}`;
  if (process.env.PENDANT_REQUIRE_PEERS) throw new Error(reason);
  return reason;
}
