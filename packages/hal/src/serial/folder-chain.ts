import type { Context } from "@pendant/futures";
import { DeviceError } from "../errors.ts";
import { DirectoryWatch } from "../sys/inotify.ts";
import type { Sys } from "../sys/sys.ts";

/** Watches folders of which each is inside the one before. All but the first may come and go. */
export class FolderChain {
  private readonly sys: Sys;
  private readonly paths: readonly string[];
  /** One for each folder that exists. */
  private readonly watches: DirectoryWatch[] = [];

  constructor(sys: Sys, paths: readonly string[]) {
    this.sys = sys;
    this.paths = paths;
  }

  /** Whether anything may have changed since the last call. No later change is missed. */
  takeChanges(): boolean {
    const { paths, watches } = this;
    let hasChanged = false;
    for (let depth = 0; depth < paths.length; depth++) {
      const isNew = depth === watches.length;
      if (isNew && !this.watchNext()) break;
      const gone = watches[depth].takeChanges();
      hasChanged ||= isNew || gone !== undefined;
      if (gone?.has(paths[depth + 1])) this.closeFrom(depth + 1);
    }
    return hasChanged;
  }

  /** Wakes `cx` at the first change after the last `takeChanges`. */
  wait(cx: Context, reason: string): void {
    for (const watch of this.watches) watch.wait(cx, reason);
  }

  close(): void {
    this.closeFrom(0);
  }

  /** Gives false if that folder is not there yet. */
  private watchNext(): boolean {
    const { sys, paths, watches } = this;
    try {
      watches.push(new DirectoryWatch(sys, paths[watches.length]));
      return true;
    } catch (error) {
      const isAbsent = error instanceof DeviceError && error.code === "ENOENT";
      if (isAbsent && watches.length > 0) return false;
      throw error;
    }
  }

  private closeFrom(depth: number): void {
    for (const watch of this.watches.splice(depth)) {
      watch.cancel();
      watch.close();
    }
  }
}
