import { systemError } from "../errors.ts";
import { ERRNO } from "../sys/errno.ts";

/** One spell of being plugged in. What was opened during it fails for good once it is over. */
export interface Connection {
  isLive: boolean;
}

/** Simulated hardware, which can be pulled out and put back. */
export abstract class Pluggable {
  /** The name by which errors know it. */
  readonly path: string;
  private connection: Connection = { isLive: true };

  /** Makes it plugged in. */
  constructor(path: string) {
    this.path = path;
  }

  /** Pulls it out. What is open fails with `disconnected`, and opening with `not-found`. */
  unplug(): void {
    this.connection.isLive = false;
  }

  /** Puts it back. As with real hardware, only what is opened from now on works. */
  plugIn(): void {
    if (!this.connection.isLive) this.connection = { isLive: true };
  }

  /** The present connection, for something that is being opened. */
  protected connect(): Connection {
    if (!this.connection.isLive) throw systemError(-ERRNO.ENOENT, "open", this.path);
    return this.connection;
  }
}
