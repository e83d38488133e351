import dgram from "node:dgram";
import { isIPv6 } from "node:net";
import process from "node:process";
import { checkInteger, checkOptions, type Future } from "@pendant/futures";
import { addressOf, LOOPBACK } from "./address.ts";
import { requirePermission } from "./deno.ts";
import { Opening } from "./opening.ts";
import { UdpSocket } from "./udp-socket.ts";

/** Where a UDP socket is bound, and what it may send and receive. */
export interface UdpOptions {
  /**
   * The address to bind, which also chooses IPv4 or IPv6. By default it is `"127.0.0.1"`, or every
   * interface with `broadcast` or `multicast`, or each of the `groups`, so that it hears only those.
   *
   * To hear unicast beside the groups, such as the replies to a search, give `"0.0.0.0"`. Linux
   * then also gives it the groups that other sockets have joined on its port, as it does for an
   * IPv6 group of one link (`ff02::`).
   */
  readonly host?: string;
  /** The port to bind. 0, the default, picks a free one. */
  readonly port?: number;
  /** Whether it may send to a broadcast address. */
  readonly broadcast?: boolean;
  /** The settings for multicast. */
  readonly multicast?: {
    /** The groups to join. Sending to a group needs no membership. */
    readonly groups?: readonly string[];
    /** The address of the interface to join and send on. By default the system picks one. */
    readonly interface?: string;
    /** How many hops a datagram may make. 1 by default, which keeps it on the local network. */
    readonly ttl?: number;
    /** Whether members on this machine get what it sends. True by default. */
    readonly loopback?: boolean;
  };
  /** Whether other sockets may bind the same port. By default, only if it joins a group. */
  readonly reuseAddress?: boolean;
  /** How many datagrams may wait to be received. Past that the oldest go. 1,024 by default. */
  readonly capacity?: number;
}

const KEYS = ["host", "port", "broadcast", "multicast", "reuseAddress", "capacity"] as const;

/**
 * Opens a UDP socket.
 *
 * Cancel safety: it starts when first polled, and if dropped it leaves no socket.
 * @throws {SocketError} with the system's `code`, such as `EADDRINUSE`.
 * @throws {UsageError} at the call, if an option is wrong.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openUdp } from "@pendant/streams/net";
 *
 * await using collector = await openUdp({ port: 0 });
 * await using sensor = await openUdp();
 * await sensor.send("21.5", collector.address);
 * assert.equal(new TextDecoder().decode((await collector.receive()).data), "21.5");
 * ```
 */
export function openUdp(options: UdpOptions = {}): Future<UdpSocket> {
  checkOptions(options, KEYS, "openUdp");
  const { port = 0, broadcast = false, multicast } = options;
  checkOptions(multicast, ["groups", "interface", "ttl", "loopback"], "multicast");
  const groups = [multicast?.groups ?? []].flat();
  const ttl = checkInteger(multicast?.ttl ?? 1, "multicast.ttl", 1, 255);
  const capacity = checkInteger(options.capacity ?? 1024, "capacity", 1);
  const everywhere = groups.some(isIPv6) ? "::" : "0.0.0.0";
  // Linux gives a socket on every interface the groups that any other has joined, too.
  const bindsGroups = options.host === undefined && !broadcast && groups.length > 0 &&
    groups.every(canBind);
  const hosts = bindsGroups
    ? [...new Set(groups)]
    : [options.host ?? (broadcast || multicast ? everywhere : LOOPBACK)];
  const address = addressOf({ host: hosts[0], port }, "openUdp", 0);
  const reuseAddr = options.reuseAddress ?? groups.length > 0;

  function configure(socket: dgram.Socket, index: number): dgram.Socket {
    if (broadcast) socket.setBroadcast(true);
    if (multicast === undefined) return socket;
    if (multicast.interface !== undefined) socket.setMulticastInterface(multicast.interface);
    socket.setMulticastTTL(ttl);
    socket.setMulticastLoopback(multicast.loopback ?? true);
    for (const group of bindsGroups ? [hosts[index]] : groups) {
      socket.addMembership(group, multicast.interface);
    }
    return socket;
  }

  return new Opening("bind UDP to", address, (onOpen, onError) => {
    const sockets: dgram.Socket[] = [];
    let isWanted = true;
    // Each socket after the first takes the port that the first was given.
    function bindNext(port: number): void {
      const host = hosts[sockets.length];
      requirePermission({ host, port });
      const socket = dgram.createSocket({ type: isIPv6(host) ? "udp6" : "udp4", reuseAddr });
      const fail = (error: unknown): void => (socket.close(), onError(error));
      socket.once("error", fail).once("listening", () => {
        socket.off("error", fail);
        // Not every runtime can close a socket that is still binding.
        if (!isWanted) return void socket.close();
        if (sockets.push(socket) === hosts.length) return onOpen();
        try {
          bindNext(socket.address().port);
        } catch (error) {
          onError(error);
        }
      });
      socket.unref().bind({ address: host, port });
    }
    bindNext(port);
    return {
      take: () => new UdpSocket(sockets.map(configure), capacity),
      discard() {
        isWanted = false;
        for (const socket of sockets) socket.close();
      },
    };
  });
}

/** Windows binds no group, and an IPv6 group of one link cannot be bound without naming the link. */
function canBind(group: string): boolean {
  return process.platform !== "win32" && !/^ff.[12]:/i.test(group);
}
