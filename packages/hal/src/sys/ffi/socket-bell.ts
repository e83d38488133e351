import type { Socket } from "node:net";
import process from "node:process";
import { AF_UNIX, O_CLOEXEC, SOCK_STREAM } from "../constants.ts";
import type { Bell, Epoll, Ffi } from "./ffi.ts";

const NO_DESCRIPTOR_RETRY_MS = 10;

/**
 * The bell of a Node worker. Terminating one aborts the process if its loop has a handle that Node
 * does not own, and hangs if it has a thread blocked in C. So a `net.Socket` does the watching: it
 * is made on a fresh descriptor, which is then pointed at the epoll one. Once there are events the
 * socket tries to read, which an epoll descriptor refuses, and that error is the ring.
 */
export function socketBells(bind: Ffi["bind"]): Ffi["bell"] {
  const net = process.getBuiltinModule("node:net");
  const socket = bind("socket", ["int", "int", "int"]);
  const dup3 = bind("dup3", ["int", "int", "int"]);

  return (epoll: Epoll): Bell => {
    let isHeld = false;
    let listener: Socket | undefined;
    let retry: ReturnType<typeof setTimeout> | undefined;

    function listen(): void {
      const fd = socket(AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0);
      if (fd < 0) retry = setTimeout(ring, NO_DESCRIPTOR_RETRY_MS);
      else {
        listener = new net.Socket({ fd, readable: true, writable: false }).once("error", ring);
        dup3(epoll.fd, fd, O_CLOEXEC);
      }
      setHeld(isHeld);
    }

    function ring(): void {
      listener = retry = undefined;
      listen();
      epoll.turn();
    }

    function setHeld(held: boolean): void {
      isHeld = held;
      if (held) (listener ?? retry)!.ref();
      else (listener ?? retry)!.unref();
    }

    listen();
    return {
      hold: () => setHeld(true),
      release: () => setHeld(false),
      close(done): void {
        clearTimeout(retry);
        listener?.off("error", ring).on("error", () => {}).destroy();
        done();
      },
    };
  };
}
