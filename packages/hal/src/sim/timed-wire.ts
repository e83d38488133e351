import { type Clock, type Future, map, sleepUntil } from "@pendant/futures";
import { closedError } from "../errors.ts";
import type { Steps, Wire } from "../bus/shared-bus.ts";

/** A wire whose transfers take time on the clock of the task that makes them. */
export class TimedWire implements Wire {
  readonly path: string;
  private readonly onClose: (() => void) | undefined;
  private clock: Clock | undefined = undefined;
  private freeAt = -Infinity;
  private isClosed = false;

  constructor(path: string, onClose?: () => void) {
    this.path = path;
    this.onClose = onClose;
  }

  *start(): Steps<void> {}

  idle(clock: Clock): Future<void> {
    // A time on one clock means nothing on another.
    if (clock !== this.clock) this.freeAt = -Infinity;
    this.clock = clock;
    return map(sleepUntil(this.freeAt), () => {});
  }

  close(): void {
    this.isClosed = true;
    this.onClose?.();
  }

  checkOpen(operation: string): void {
    if (this.isClosed) throw closedError(operation, this.path);
  }

  /** Keeps the wire busy for `ms`. */
  *occupy(ms: number): Steps<void> {
    this.freeAt = this.clock!.now() + ms;
    yield;
  }
}
