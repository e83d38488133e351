import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { chooseFfi } from "../src/sys/ffi/choose.ts";
import { finishedJob, makeCalls } from "../src/sys/file-calls.ts";
import { loadSys, replaceSys, type Sys } from "../src/sys/sys.ts";

const NOBODY = 65534;

/** `sys.access` for a user whom permissions bind, as they do not bind root. */
export function unprivilegedAccess(sys: Sys): Sys["access"] {
  const setfsuid = chooseFfi("a test").bind("setfsuid", ["u32"]);
  return (path) => {
    const before = setfsuid(NOBODY);
    const result = sys.access(path);
    setfsuid(before);
    return result;
  };
}

/** Has hal look for /dev and /sys under `root`. */
export function useRoot(root: string, opened: string[] = []): Disposable {
  const real = loadSys(root);
  const access = unprivilegedAccess(real);
  const moved = (path: string) =>
    /^\/(sys\/|dev$|dev\/(tty|serial))/.test(path) ? root + path : path;
  const sys: Sys = {
    ...real,
    open: (path, flags) => (opened.push(path), real.open(moved(path), flags)),
    readlink: (path, into) => real.readlink(moved(path), into),
    realpath: (path) => real.realpath(moved(path)),
    // A thread would make its calls on the real /dev.
    background: () => ({
      ...real.background(),
      call: (fd, calls) => finishedJob(makeCalls(sys, fd, calls)),
    }),
    access: (path) => access(moved(path)),
    inotifyAdd: (fd, path, events) => real.inotifyAdd(fd, moved(path), events),
  };
  return replaceSys(sys);
}

/** Plays the kernel and udev in real directories, in the order in which they act. */
export class FakeMachine {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
    chmodSync(root, 0o755);
    for (const path of ["dev", "sys/class/tty"]) mkdirSync(`${root}/${path}`, { recursive: true });
  }

  /** The device file is a link to `target`, or else a file that nobody may open yet. */
  plug(
    name: string,
    { serial = "A", product = "6001", port = "00", target = "", location = name } = {},
  ) {
    const device = `${this.root}/sys/devices/${location}`;
    mkdirSync(`${device}/tty`, { recursive: true });
    const attributes = { idVendor: "0403", idProduct: product, serial, bInterfaceNumber: port };
    for (const [key, value] of Object.entries(attributes)) writeFileSync(`${device}/${key}`, value);
    symlinkSync(`../../devices/${location}/tty`, `${this.root}/sys/class/tty/${name}`);
    if (target) symlinkSync(target, `${this.root}/dev/${name}`);
    else writeFileSync(`${this.root}/dev/${name}`, "", { mode: 0 });
  }

  /** Makes a link by path, and gives it. */
  link(name: string, socket: string): string {
    mkdirSync(`${this.root}/dev/serial/by-path`, { recursive: true });
    symlinkSync(`../../${name}`, `${this.root}/dev/serial/by-path/${socket}`);
    return `/dev/serial/by-path/${socket}`;
  }

  permit(name: string, mode = 0o666) {
    chmodSync(`${this.root}/dev/${name}`, mode);
  }

  removeFile(name: string) {
    rmSync(`${this.root}/dev/${name}`);
  }

  unplug(name: string) {
    this.removeFile(name);
    rmSync(`${this.root}/sys/class/tty/${name}`);
    rmSync(`${this.root}/sys/devices/${name}`, { recursive: true });
  }
}
