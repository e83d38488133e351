import type { Socket } from "node:net";
import process from "node:process";
import { F_DUPFD_CLOEXEC, O_CLOEXEC } from "../constants.ts";
import type { Bell, Epoll, Ffi } from "./ffi.ts";

/**
 * The bell of a Node worker. Terminating one aborts the process if its loop has a handle that Node
 * does not own, and hangs if it has a thread blocked in C. So a `net.Socket` does the watching: it
 * is made on a pipe, whose descriptor is then pointed at the epoll one. Once there are events the
 * socket tries to read, which an epoll descriptor refuses, and that error is the ring.
 */
export function socketBell(bind: Ffi["bind"], epoll: Epoll): Bell {
  const net = process.getBuiltinModule("node:net");
  const dup3 = bind("dup3", ["int", "int", "int"]);
  const fcntl = bind("fcntl", ["int", "int", "int"]);
  const pipe = new Int32Array(2);
  bind("pipe2", ["buffer", "int"])(pipe, O_CLOEXEC);
  let socket: Socket | undefined;
  let isHeld = false;

  function listen(): Socket {
    const fd = fcntl(pipe[0], F_DUPFD_CLOEXEC, 3);
    const listener = new net.Socket({ fd, readable: true, writable: false });
    dup3(epoll.fd, fd, O_CLOEXEC);
    return listener.once("error", ring);
  }

  function ring(): void {
    socket = undefined;
    epoll.turn();
    if (isHeld) socket ??= listen();
  }

  return {
    hold(): void {
      isHeld = true;
      (socket ??= listen()).ref();
    },
    release(): void {
      isHeld = false;
      socket?.unref();
    },
  };
}
