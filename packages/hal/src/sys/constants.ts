import process from "node:process";

/** All that differs between the two architectures. `struct epoll_event` is packed on x86_64. */
export const ARCHITECTURES = {
  x64: { getdents64: 217, gettid: 186, tgkill: 234, epollEventSize: 12, epollDataOffset: 4 },
  arm64: { getdents64: 61, gettid: 178, tgkill: 131, epollEventSize: 16, epollDataOffset: 8 },
};

/** Those of this machine. */
export const NATIVE: typeof ARCHITECTURES.x64 =
  ARCHITECTURES[process.arch === "x64" ? "x64" : "arm64"];

// From asm-generic/fcntl.h and ioctl.h. They are the same on x86_64 and aarch64.
export const O_RDONLY = 0;
export const O_WRONLY = 1;
export const O_RDWR = 2;
export const O_NOCTTY = 0o400;
export const O_NONBLOCK = 0o4000;
export const O_CLOEXEC = 0o2000000;

export const AT_FDCWD = -100;
export const AT_EACCESS = 0x200;
export const R_OK = 4;
export const W_OK = 2;
export const FASYNC = 0o20000;
export const F_GETFL = 3;
export const F_SETFL = 4;
export const F_SETOWN = 8;
export const F_SETSIG = 10;

// From linux/limits.h.
export const PATH_MAX = 4096;

// From asm-generic/signal.h.
export const SIGURG = 23;

export const LOCK_SH = 1;
export const LOCK_EX = 2;
export const LOCK_NB = 4;
export const LOCK_UN = 8;

// From sys/socket.h.
export const AF_UNIX = 1;
export const SOCK_STREAM = 1;
export const SOCK_DGRAM = 2;

// From asm-generic/poll.h.
export const POLLIN = 0x1;
export const POLLOUT = 0x4;
export const POLLHUP = 0x10;

// From linux/eventpoll.h.
export const EPOLLIN = 0x1;
export const EPOLLOUT = 0x4;
export const EPOLLERR = 0x8;
export const EPOLLHUP = 0x10;
export const EPOLLET = 1 << 31;
export const EPOLL_CTL_ADD = 1;
export const EPOLL_CTL_DEL = 2;
export const EPOLL_CTL_MOD = 3;

const DIRECTIONS = { none: 0, write: 1, read: 2, both: 3 };

/** An ioctl request number, as the kernel's `_IO`, `_IOW`, `_IOR` and `_IOWR` make it. */
export function ioctlRequest(
  direction: keyof typeof DIRECTIONS,
  type: number,
  number: number,
  size: number,
): number {
  return (DIRECTIONS[direction] << 30 | size << 16 | type << 8 | number) >>> 0;
}
