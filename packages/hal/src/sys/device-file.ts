import { check, type ErrnoTable } from "../errors.ts";
import { O_NOCTTY, O_NONBLOCK, O_RDWR } from "./constants.ts";
import { loadSys, type Sys } from "./sys.ts";

/** An open character device. */
export interface DeviceFile {
  readonly sys: Sys;
  readonly path: string;
  readonly fd: number;
}

/** A terminal neither waits for a carrier nor becomes the process's controlling one. */
export const OPEN_FLAGS: number = O_RDWR | O_NONBLOCK | O_NOCTTY;

/** Opens `path` and gives what `adopt` makes of it, or closes it again if that throws. */
export function openDeviceFile<T>(
  path: string,
  overrides: ErrnoTable,
  adopt: (file: DeviceFile) => T,
): T {
  const sys = loadSys(path);
  const fd = check(sys.open(path, OPEN_FLAGS), "open", path, overrides);
  try {
    return adopt({ sys, path, fd });
  } catch (error) {
    sys.close(fd);
    throw error;
  }
}

/** The errors of an open, for a kind of device such as "an I2C bus". */
export function openErrors(kind: string, howToEnable: string): ErrnoTable {
  const other = ["wrong-device", `it is not ${kind}.`] as const;
  return {
    ENOENT: ["not-found", `there is no such device. ${howToEnable}`],
    ENOTTY: other,
    EINVAL: other,
  };
}
