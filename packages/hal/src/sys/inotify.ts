import { setTimeout } from "node:timers";
import type { Context } from "@pendant/futures";
import { check, type ErrnoTable } from "../errors.ts";
import { ERRNO } from "./errno.ts";
import type { Sys } from "./sys.ts";
import type { Watch } from "./watch.ts";

// From linux/inotify.h, under the kernel's names. A test compiles them against that.
export const IN_ATTRIB = 0x4;
export const IN_MOVED_FROM = 0x40;
export const IN_MOVED_TO = 0x80;
export const IN_CREATE = 0x100;
export const IN_DELETE = 0x200;
export const inotify_event = { sizeof: 16, mask: 4, len: 12 } as const;

const GONE = IN_DELETE | IN_MOVED_FROM;
const CLOSE_CHECK_MS = 100;

const ERRORS: ErrnoTable = {
  EMFILE: [
    "io",
    "too many files or watchers are open. Close some, or raise `ulimit -n` and the sysctl " +
    "fs.inotify.max_user_instances.",
  ],
  ENOSPC: ["io", "too many files are watched. Raise the sysctl fs.inotify.max_user_watches."],
};

const decoder = new TextDecoder();

/** Hears of entries of one directory that come, go or change their permissions. */
export class DirectoryWatch {
  private readonly sys: Sys;
  private readonly path: string;
  private readonly fd: number;
  private readonly watch: Watch;
  private readonly events = new Uint8Array(4096);
  private isClosed = false;

  constructor(sys: Sys, path: string) {
    this.sys = sys;
    this.path = path;
    this.fd = check(sys.inotify(), "watch", path, ERRORS);
    try {
      const events = IN_CREATE | IN_MOVED_TO | IN_ATTRIB | GONE;
      check(sys.inotifyAdd(this.fd, path, events), "watch", path, ERRORS);
      this.watch = sys.watch(this.fd, path);
    } catch (error) {
      sys.close(this.fd);
      throw error;
    }
  }

  /** Gives undefined if nothing has changed since the last call, and else the paths that went. */
  takeChanges(): Set<string> | undefined {
    const { sys, fd, events, path } = this;
    const view = new DataView(events.buffer);
    let gone: Set<string> | undefined;
    for (let length; (length = sys.read(fd, events)) !== -ERRNO.EAGAIN;) {
      check(length, "watch", path);
      gone ??= new Set();
      for (let at = 0, end; at < length; at = end) {
        const start = at + inotify_event.sizeof;
        end = start + view.getUint32(at + inotify_event.len, true);
        if ((view.getUint32(at + inotify_event.mask, true) & GONE) === 0) continue;
        gone.add(`${path}/${decoder.decode(events.subarray(start, events.indexOf(0, start)))}`);
      }
    }
    return gone;
  }

  /** Wakes `cx` at the first change after the last `takeChanges`. */
  wait(cx: Context, reason: string): void {
    this.watch.readable.wait(cx, reason);
  }

  cancel(): void {
    this.watch.readable.cancel();
  }

  /** The kernel takes milliseconds over the close, so a thread makes it. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.watch.close();
    const closing = this.sys.background().close(this.fd);
    // The thread's stack is freed by the call that finds it finished.
    const reap = (): unknown => closing.finish() || setTimeout(reap, CLOSE_CHECK_MS).unref();
    reap();
  }
}
