// A TCP socket reports room only when megabytes have drained, so a slow peer looks like a stalled
// one. Linux shows the queues themselves.
import { systemClock } from "@pendant/futures";
import { isPermitted } from "../permissions.ts";
import { fileSystem, host } from "./host.ts";

/** Many sockets that close together share one reading of the tables. */
const FRESH_MS = 200;
const ROW = /^ *\d+: \w+:(\w+) \w+:(\w+) \w+ (\w+):(\w+)/gm;

/** The queues of each socket, by its local and remote ports. */
type Sockets = Map<string, { readonly unsent: number; readonly unread: number }>;

let latest: { readonly time: number; readonly sockets: WeakRef<Sockets> } | undefined;

/** How many bytes of a connection's output the kernel holds, or 0 where that cannot be seen. */
export function tcpBacklog(localPort: number | undefined, remotePort: number | undefined): number {
  if (localPort === undefined || remotePort === undefined) return 0;
  const time = systemClock.now();
  let sockets = latest && time - latest.time < FRESH_MS ? latest.sockets.deref() : undefined;
  if (sockets === undefined) latest = { time, sockets: new WeakRef(sockets = readTables()) };
  // The second is there if the peer is on this machine, and shows every byte that it takes.
  return (sockets.get(`${localPort} ${remotePort}`)?.unsent ?? 0) +
    (sockets.get(`${remotePort} ${localPort}`)?.unread ?? 0);
}

function readTables(): Sockets {
  const sockets: Sockets = new Map();
  if (host?.platform !== "linux" || !isPermitted({ name: "read" })) return sockets;
  for (const path of ["/proc/net/tcp", "/proc/net/tcp6"]) {
    for (const row of readTable(path).matchAll(ROW)) {
      const [local, remote, unsent, unread] = row.slice(1).map((hex) => parseInt(hex, 16));
      sockets.set(`${local} ${remote}`, { unsent, unread });
    }
  }
  return sockets;
}

function readTable(path: string): string {
  try {
    return fileSystem()?.readFileSync(path, "latin1") ?? "";
  } catch {
    // There is no IPv6, or a sandbox hides the table.
    return "";
  }
}
