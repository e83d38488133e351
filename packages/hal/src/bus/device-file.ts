import { check, type Meanings } from "../errors.ts";
import { O_NOCTTY, O_NONBLOCK, O_RDWR } from "../sys/constants.ts";
import { loadSys, type Sys } from "../sys/sys.ts";

/** An open character device. */
export interface DeviceFile {
  readonly sys: Sys;
  readonly path: string;
  readonly fd: number;
}

/**
 * Opens `path` and gives what `adopt` makes of it, or closes it again if that throws. The flags
 * keep a mistaken path, such as a terminal's, from blocking or taking over the process.
 */
export function openDevice<T>(path: string, meanings: Meanings, adopt: (file: DeviceFile) => T): T {
  const sys = loadSys(path);
  const fd = check(sys.open(path, O_RDWR | O_NONBLOCK | O_NOCTTY), "open", path, meanings);
  try {
    return adopt({ sys, path, fd });
  } catch (error) {
    sys.close(fd);
    throw error;
  }
}

/** What opening means by its errors, for a kind of device such as "an I2C bus". */
export function openMeanings(kind: string, howToEnable: string): Meanings {
  const other = ["wrong-device", `it is not ${kind}.`] as const;
  return {
    ENOENT: ["not-found", `there is no such device. ${howToEnable}`],
    ENOTTY: other,
    EINVAL: other,
  };
}
