import { cleanupWait, type Clock, type Future, OPENED, openingStamp } from "@pendant/futures";
import { Stepper } from "./steps.ts";

/** Something that holds a device until it is closed, by `close`, `await using` or `scope.use`. */
export interface Closable extends AsyncDisposable {
  /**
   * Closes it, starting at the call. Waiting and later operations throw a `DeviceError` of kind
   * `closed`; a transfer that is on the wire finishes first. Closing twice is harmless.
   *
   * Cancel safety: the closing goes on if the future is dropped.
   */
  close(): Future<void>;
  /** The same as `close`, but an async task's cancel does not cut the wait short. */
  [Symbol.asyncDispose](): Future<void>;
}

/** The base of every `Closable`. */
export abstract class Resource implements Closable {
  /** Which task opened it. @internal */
  [OPENED]: number = openingStamp();

  abstract close(): Future<void>;

  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(this.close());
  }
}

/**
 * Opens a device at the first poll, then waits for `prepare`. If that fails or is dropped, it closes
 * the device again. `open` must leave nothing open if it throws.
 */
export function opening<Device extends Resource>(
  open: (clock: Clock) => Device,
  prepare?: (device: Device) => Future<void>,
): Future<Device> {
  return new Stepper(function* (clock) {
    const device = open(clock);
    let isReady = false;
    try {
      if (prepare !== undefined) yield prepare(device);
      isReady = true;
    } finally {
      if (!isReady) device.close().drop();
    }
    device[OPENED] = openingStamp();
    return device;
  });
}

/** The result of a `close`, which has begun already and so need not be waited for. */
export class Closing extends Stepper<void> {
  constructor(wait?: (clock: Clock) => Future<unknown>) {
    super(function* (clock) {
      if (wait !== undefined) yield wait(clock);
    });
  }

  override get isUnused(): boolean {
    return false;
  }
}
