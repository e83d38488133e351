// The file of a Unix socket, which may be another listener's: one from before, or one that came after.
import { once } from "node:events";
import { lstatSync, renameSync, rmSync } from "node:fs";
import net from "node:net";
import { resolve } from "node:path";
import process from "node:process";
import { onUnreachable } from "@pendant/futures";
import { codeOf } from "../endpoints/host.ts";

/** Removes the file at `path` if it is a socket that nobody listens on, and says whether it did. */
export async function removeIfStale(path: string): Promise<boolean> {
  const found = identify(path);
  if (found === undefined || !lstatSync(path).isSocket()) return false;
  const probe = net.connect({ path });
  const refusal = await once(probe, "connect").then(() => undefined, codeOf);
  probe.destroy();
  // Another program may have taken it over meanwhile.
  if (refusal !== "ECONNREFUSED" || identify(path) !== found) return false;
  rmSync(path, { force: true });
  return true;
}

/**
 * Gives the function that closes a server which has just begun to listen. The runtimes then remove
 * whatever is at its `path`, and so does Node at its exit, so a successor's file is moved aside.
 */
export function closerOf(server: net.Server, path: string | undefined): () => void {
  const own = path === undefined ? undefined : identify(path);
  if (own === undefined) return () => void server.close();
  const file = resolve(path!);
  const cancelAtExit = onUnreachable(server, close);
  function close(): void {
    cancelAtExit();
    if ((identify(file) ?? own) === own) return void server.close();
    const aside = `${file}.${process.pid}`;
    try {
      renameSync(file, aside);
    } catch {
      // Nobody can reach this server any more, so leaving it open costs only its descriptor.
      return void server.unref();
    }
    server.close();
    renameSync(aside, file);
  }
  return close;
}

/** What tells one file from another. An abstract socket and a Windows pipe have no file. */
function identify(path: string): string | undefined {
  if (process.platform === "win32") return undefined;
  try {
    const { dev, ino } = lstatSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return undefined;
  }
}
