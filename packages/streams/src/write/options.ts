import { checkLength, CHUNK_SIZE, MIB, timeoutOf, type TimeoutOptions } from "../options.ts";

/** The limits of a writer. Its `timeout` is the default for each of its calls. */
export interface WriterOptions extends TimeoutOptions {
  /**
   * How many accepted bytes may await the sink before writes wait for room. A larger write is
   * accepted once there are none. 64 KiB by default.
   */
  readonly capacity?: number;
  /** The most bytes in one write, and in all the writes that wait for room. 16 MiB by default. */
  readonly maxLength?: number;
  /** What `writeLine` adds. `"\n"` by default. */
  readonly newline?: string;
}

/** Checks `options`, and fills in the defaults. */
export function writerSettings(options: WriterOptions | undefined): Required<WriterOptions> {
  return {
    timeout: timeoutOf(options, Infinity),
    capacity: checkLength(options?.capacity ?? CHUNK_SIZE, "capacity"),
    maxLength: checkLength(options?.maxLength ?? 16 * MIB, "maxLength", 1),
    newline: options?.newline ?? "\n",
  };
}
