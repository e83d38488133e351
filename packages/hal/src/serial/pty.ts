import { type Future, map, ready } from "@pendant/futures";
import { check } from "../errors.ts";
import { POLLHUP, POLLIN } from "../sys/constants.ts";
import { type DeviceFile, OPEN_FLAGS, openDeviceFile } from "../sys/device-file.ts";
import { ERRNO } from "../sys/errno.ts";
import { Struct } from "../sys/struct.ts";
import { REQUEST } from "./abi.ts";
import { Descriptor } from "./descriptor.ts";
import { checkTerminalOptions, settingsOf, type TerminalOptions } from "./options.ts";
import { Terminal } from "./terminal.ts";
import { toTermios } from "./termios.ts";
import type { OutputQueue } from "./uart.ts";

const MULTIPLEXER = "/dev/ptmx";

/**
 * The device's end of a pseudo-terminal. Any program can open `path` as a serial port, as often as
 * it likes; what it writes is read here, and the other way round.
 *
 * `close` unplugs the device once the port has taken what was written, which is also what `flush`
 * waits for. `abort` unplugs it at once.
 */
export type Pty = Terminal;

class Master extends Descriptor implements OutputQueue {
  readonly byteTime = 0;
  readonly isFlowStopped = false;

  queued(): number {
    const { sys } = this;
    const isPortClosed = (sys.poll(this.fd, 0) & POLLHUP) !== 0;
    const port = isPortClosed ? -1 : sys.open(this.path, OPEN_FLAGS);
    if (port < 0) return 0;
    // Unlike the count, a poll first waits for bytes that the kernel is still moving across.
    const hasInput = (sys.poll(port, POLLIN) & POLLIN) !== 0;
    const count = this.query(REQUEST.FIONREAD, port);
    sys.close(port);
    return Math.max(count, Number(hasInput));
  }

  closeRead(): void {
    this.stopWatching();
    this.sys.close(this.fd);
  }

  /** EIO says only that nobody has the port open just now. */
  protected override isEmpty(result: number): boolean {
    return result === -ERRNO.EAGAIN || result === -ERRNO.EIO;
  }
}

function setUpMaster({ sys, fd }: DeviceFile): Master {
  const call = (request: number, argument: Struct): number =>
    check(sys.ioctl(fd, request, argument.bytes), "open", MULTIPLEXER);
  const number = new Struct();
  call(REQUEST.TIOCSPTLCK, number);
  call(REQUEST.TIOCGPTN, number);
  // Raw from the start, or what is written before the port is opened would be echoed and edited.
  call(REQUEST.TCSETS2, toTermios(settingsOf({ baudRate: 38400 })));
  const path = `/dev/pts/${number.u32()}`;
  // A master reports that its port is closed only if that has once been open.
  sys.close(check(sys.open(path, OPEN_FLAGS), "open", path));
  return new Master({ sys, fd, path });
}

/**
 * Makes a pseudo-terminal: a serial port of the kernel's whose device is this program.
 *
 * Cancel safety: a dropped or timed-out open has opened nothing.
 * @throws {UsageError} if an option is unknown or out of range.
 * @throws {DeviceError} if this platform or runtime cannot reach devices.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openPty, openSerial } from "@pendant/hal";
 *
 * await using device = await openPty();
 * await using port = await openSerial(device.path, { baudRate: 9600 });
 * await port.write("AT\r");
 * const line = await device.readLine();
 * assert.equal(line.status === "data" && line.data, "AT");
 * ```
 */
export function openPty(options: TerminalOptions = {}): Future<Pty> {
  return map(ready(), () => {
    checkTerminalOptions(options);
    return new Terminal(openDeviceFile(MULTIPLEXER, {}, setUpMaster), options);
  });
}
