import type { Reader } from "../reader.ts";
import type { Writer } from "../writer.ts";

/** Two open streams, joined so that what is written to one is read from the other. */
export interface Connection {
  /** The receiving end. */
  readonly reader: Reader;
  /** The sending end. It may be the same `Duplex`. */
  readonly writer: Writer;
  /** Breaks it, as an unplug or a reset would. Needed if the subject is `breakable`. */
  sever?(): unknown;
  /** Releases whatever else it holds. Both streams have been aborted by then. */
  close?(): unknown;
}

/** An endpoint to check, and what it can do. Checks of what it cannot do are left out. */
export interface Subject {
  /** Makes a new connection, with default options, for each check. */
  open(): Connection | PromiseLike<Connection>;
  /** Whether closing the writer gives the reader a clean end. True by default; false for a tty. */
  readonly ends?: boolean;
  /** Whether a read can wait for what has not been written yet. True by default; false for a file. */
  readonly live?: boolean;
  /** Whether writes come to wait if nothing is read. By default, if it is `live`. */
  readonly backpressure?: boolean;
  /** Whether its connections have `sever`, after which reads throw. False by default. */
  readonly breakable?: boolean;
}
