import process from "node:process";
import { openPty, type Pty } from "@pendant/hal";
import type { Scope, Task } from "@pendant/task";
import { FLAG, REQUEST, TERMIOS2 } from "../src/serial/abi.ts";
import { OPEN_FLAGS } from "../src/sys/device-file.ts";
import { ERRNO } from "../src/sys/errno.ts";
import { type Job, makeCalls } from "../src/sys/file-calls.ts";
import { Struct } from "../src/sys/struct.ts";
import { loadSys, replaceSys, type Sys } from "../src/sys/sys.ts";

export const needsLinux = { skip: process.platform !== "linux" && "real devices need Linux" };

export function* ptyIn(s: Scope): Task<Pty> {
  const pty = yield* openPty();
  s.defer(() => pty.abort());
  return pty;
}

/** What the kernel says that a terminal's settings are. */
export function termiosOf(path: string): Struct {
  const sys = loadSys(path);
  const termios = new Struct(TERMIOS2.sizeof);
  const fd = sys.open(path, OPEN_FLAGS);
  sys.ioctl(fd, REQUEST.TCGETS2, termios.bytes);
  sys.close(fd);
  return termios;
}

type Name = keyof typeof REQUEST;
type Handler = (words: Uint32Array) => number | void;

const nameOf = (request: number) =>
  (Object.keys(REQUEST) as Name[]).find((name) => REQUEST[name] === request)!;
const RELEASE_FD = 2 ** 30;
const put = (text: string, into: Uint8Array) => new TextEncoder().encodeInto(text, into).written;

/** The driver of a UART, played over a pseudo-terminal, which carries the bytes. */
export class FakeDriver implements Disposable {
  /** Each request that was made, with the words that it was given. */
  readonly calls: [Name, number[]][] = [];
  /** The descriptors that were opened and have not been closed. */
  readonly open = new Set<number>();
  termios = new Uint32Array(TERMIOS2.sizeof / 4);
  /** What sysfs calls it. */
  name = "";
  /** The version of Linux. */
  release = "6.12.0";
  /** The call that the driver is stuck in, once it is made. A signal ends only a close or a drain. */
  stuckIn: Name | "open" | "close" | undefined = undefined;
  interruptions = 0;
  lines = FLAG.TIOCM_DTR | FLAG.TIOCM_RTS;
  readonly handlers: Partial<Record<Name, Handler>> = {
    TIOCGDEV: (words) => void (words[0] = 4 << 8 | 64),
    TIOCEXCL: () => {},
    TCGETS2: (words) => words.set(this.termios),
    TCSETS2: (words) => this.termios.set(words),
    TCSBRK: () => this.stuckIn === "TCSBRK" ? -ERRNO.EINTR : 0,
    TIOCMIWAIT: () => -ERRNO.EINTR,
    TIOCMGET: (words) => void (words[0] = this.lines),
    TIOCMBIS: (words) => void (this.lines |= words[0]),
    TIOCMBIC: (words) => void (this.lines &= ~words[0]),
  };
  private readonly replacement: Disposable;

  constructor(more: Partial<Sys> = {}) {
    const real = loadSys("a test");
    const fake: Sys = {
      ...real,
      read: (fd, into) => fd === RELEASE_FD ? put(this.release, into) : real.read(fd, into),
      open: (path, flags) => {
        if (path.endsWith("/osrelease")) return RELEASE_FD;
        const fd = real.open(path, flags);
        if (fd >= 0) this.open.add(fd);
        return fd;
      },
      close: (fd) => (this.open.delete(fd), real.close(fd)),
      // Anything but a pseudo-terminal has its calls made in the background.
      realpath: (path) => `/fake${path}`,
      background: () => ({
        canInterrupt: () => true,
        call: (fd, calls) => {
          const names = calls.map((call) =>
            call.name === "ioctl" ? nameOf(call.request) : call.name
          );
          return this.job(names, () => makeCalls(fake, fd, calls));
        },
        close: (fd) => this.job(["close"], () => [fake.close(fd)]),
        keepReady: () => ({ [Symbol.dispose]() {} }),
      }),
      readlink: (path, into) =>
        this.name && path.endsWith("/driver") ? put(`../${this.name}`, into) : -ERRNO.ENOENT,
      ioctl: (fd, request, argument) => {
        const name = nameOf(request);
        const words = typeof argument === "number"
          ? Uint32Array.of(argument)
          : new Uint32Array(argument.buffer);
        this.calls.push([name, [...words]]);
        const handler = this.handlers[name];
        return handler ? handler(words) ?? 0 : real.ioctl(fd, request, argument);
      },
      ...more,
    };
    this.replacement = replaceSys(fake);
  }

  /** Makes some calls a moment late, as a thread would, or when the driver is unstuck. */
  private job(names: string[], make: () => number[]): Job {
    let checks = 0;
    let isInterrupted = false;
    const isStuck = () => names.includes(this.stuckIn!);
    return {
      // However long this process is kept from running, a sound device is not taken for a slow one.
      get isWaitingForThread() {
        return !isStuck();
      },
      finish: () => checks++ === 0 || isStuck() && !isInterrupted ? undefined : make(),
      interrupt: () => {
        isInterrupted = this.stuckIn === "TCSBRK";
        if (this.stuckIn !== "close" || !isStuck()) return;
        this.stuckIn = undefined;
        this.interruptions++;
      },
    };
  }

  /** The words of each call of one request. */
  callsOf(name: Name): number[][] {
    return this.calls.filter(([called]) => called === name).map(([, words]) => words);
  }

  [Symbol.dispose](): void {
    this.replacement[Symbol.dispose]();
  }
}
