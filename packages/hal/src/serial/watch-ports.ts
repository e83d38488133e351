import { isDeepStrictEqual } from "node:util";
import {
  CallbackContext,
  CLOSED,
  EMPTY,
  type Future,
  FutureList,
  iterate,
  onUnreachable,
  OPENED,
  openingStamp,
  PENDING,
  type Sequence,
  waitUntil,
} from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import { ERRNO } from "../sys/errno.ts";
import { DirectoryWatch } from "../sys/inotify.ts";
import { loadSys, type Sys } from "../sys/sys.ts";
import { DEVICES, type PortInfo, readPorts } from "./list-ports.ts";

const REASON = "a serial port to be added or removed";

/** A port that has come or gone. */
export interface PortEvent {
  /** For each path, the two alternate. */
  readonly kind: "added" | "removed";
  /** The port as it was when it was added. By then udev may not have made its links. */
  readonly port: PortInfo;
}

/** The ports that come and go, until it is closed. Each event goes to one receiver. */
export interface PortWatcher extends Sequence<PortEvent>, Disposable {
  /** Stops watching. Waiting and later receives give `CLOSED`. Closing twice is harmless. */
  close(): void;
}

class Watcher implements PortWatcher {
  readonly [OPENED]: number = openingStamp();
  private readonly sys: Sys = loadSys(DEVICES);
  private readonly directory = new DirectoryWatch(this.sys, DEVICES);
  private readonly stopGuarding = closeWhenUnreachable(this, this.directory);
  private readonly waiters = new FutureList();
  /** A descriptor wakes one context, and any number of tasks may wait here. */
  private readonly cx = new CallbackContext(DEVICES, () => this.waiters.resolveAll());
  /** It is filled only when empty, so it holds at most two events for each port. */
  private readonly events = new Queue<PortEvent>();
  private readonly known = new Map<string, PortInfo>();
  /** The paths that have gone since the last scan, if another scan is due. */
  private gone: Set<string> | undefined = new Set();
  private isClosed = false;

  receive(): Future<PortEvent | typeof CLOSED> {
    return waitUntil<PortEvent | typeof CLOSED>({
      waiters: this.waiters,
      reason: REASON,
      check: () => {
        const event = this.tryReceive();
        if (event !== EMPTY) return event;
        this.directory.wait(this.cx, REASON);
        return PENDING;
      },
      left: () => this.waiters.isEmpty && this.directory.cancel(),
      giveBack: (event) => {
        if (event !== CLOSED) this.events.unshift(event);
        this.waiters.resolveAll();
      },
    });
  }

  tryReceive(): PortEvent | typeof EMPTY | typeof CLOSED {
    if (this.isClosed) return CLOSED;
    if (this.events.size === 0) this.refill();
    return this.events.size === 0 ? EMPTY : this.events.shift();
  }

  close(): void {
    this.isClosed = true;
    this.stopGuarding();
    this.directory.close();
    this.waiters.resolveAll();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncIterator](): AsyncIterator<PortEvent, undefined> {
    return iterate(this);
  }

  private refill(): void {
    const changes = this.directory.takeChanges();
    if (changes === undefined && this.gone === undefined) return;
    // The kernel will not announce what has just been taken from it.
    this.waiters.resolveAll();
    this.gone = new Set([...this.gone ?? [], ...changes ?? []]);
    this.scan(this.gone);
    this.gone = undefined;
  }

  private scan(gone: Set<string>): void {
    const { sys, known, events } = this;
    // At an unplug the device file goes first, and sysfs then follows with no event.
    const present = readPorts(sys).filter(({ path }) => sys.access(path) !== -ERRNO.ENOENT);
    for (const [path, port] of known) {
      const isSame = (now: PortInfo): boolean =>
        now.path === path && isDeepStrictEqual(now.usb, port.usb);
      if (!gone.has(path) && present.some(isSame)) continue;
      known.delete(path);
      events.push({ kind: "removed", port });
    }
    for (const port of present) {
      if (known.has(port.path)) continue;
      known.set(port.path, port);
      events.push({ kind: "added", port });
    }
  }
}

/** A user may have only 128 of the kernel's watchers, so a forgotten one must not stay. */
function closeWhenUnreachable(holder: object, directory: DirectoryWatch): () => void {
  return onUnreachable(holder, () => directory.close());
}

/**
 * Gives "added" for each serial port that is there, and then each port that is added or removed.
 * It opens no port, and needs neither polling nor udev. A receiver that falls behind hears nothing
 * of a port that has both come and gone. Only a waiting receive keeps the process alive. Leaving a
 * `for await` loop does not close the watcher.
 *
 * Cancel safety: a dropped receive has taken nothing.
 * @throws {DeviceError} if this platform or runtime cannot reach devices, or watch `/dev`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { listPorts, watchPorts } from "@pendant/hal";
 *
 * using ports = watchPorts();
 * setTimeout(() => ports.close(), 50);
 * const present = new Set<string>();
 * for await (const { kind, port } of ports) {
 *   if (kind === "added") present.add(port.path);
 *   else present.delete(port.path);
 * }
 * const listed = (await listPorts()).map((port) => port.path);
 * assert([...present].every((path) => listed.includes(path)));
 * ```
 */
export function watchPorts(): PortWatcher {
  return new Watcher();
}
