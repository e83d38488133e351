import { check, DeviceError, type ErrnoTable } from "../errors.ts";
import { AF_UNIX, SOCK_DGRAM } from "../sys/constants.ts";
import { ERRNO } from "../sys/errno.ts";
import { Struct } from "../sys/struct.ts";
import { loadSys } from "../sys/sys.ts";

/** The offset and the size of `sun_path` in `struct sockaddr_un`. */
const [SUN_PATH, SUN_PATH_SIZE] = [2, 108];
const OPERATION = "notify systemd at";

const NOBODY = [
  "not-found",
  "nothing listens there. Unset NOTIFY_SOCKET if this program is not a service.",
] as const;
const ERRORS: ErrnoTable = {
  ENOENT: NOBODY,
  ECONNREFUSED: NOBODY,
  EACCES: ["permission", "this user may not write to the socket."],
  EAFNOSUPPORT: ["permission", "add AF_UNIX to the unit's RestrictAddressFamilies."],
};

/**
 * Sends one datagram to the socket `name`, or gives false if its queue is full.
 * @throws {DeviceError} if it cannot be reached.
 */
export function trySend(name: string, message: Uint8Array): boolean {
  const address = addressOf(name);
  const sys = loadSys(name);
  const calls = sys.sockets();
  const fd = check(calls.socket(AF_UNIX, SOCK_DGRAM, 0), OPERATION, name, ERRORS);
  const result = calls.connect(fd, address) || sys.write(fd, message);
  sys.close(fd);
  return result !== -ERRNO.EAGAIN && check(result, OPERATION, name, ERRORS) >= 0;
}

/** It is cut to the name's length, since NULs after an abstract name would be part of it. */
function addressOf(name: string): Uint8Array {
  const path = new TextEncoder().encode(name.replace(/^@/, "\0"));
  if (!/^[/@]./.test(name) || path.length > SUN_PATH_SIZE) {
    const reason = "NOTIFY_SOCKET must be an absolute path, or @ and an abstract name, " +
      `of at most ${SUN_PATH_SIZE} bytes.`;
    throw new DeviceError({ kind: "unsupported", operation: OPERATION, path: name, reason });
  }
  const address = new Struct(SUN_PATH + path.length);
  address.setU16(0, AF_UNIX);
  address.bytes.set(path, SUN_PATH);
  return address.bytes;
}
