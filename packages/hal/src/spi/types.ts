import type { Future } from "@pendant/futures";
import type { BytesLike } from "../arguments.ts";
import type { Closable } from "../lifetime.ts";

/** How to clock a chip. */
export interface SpiOptions {
  /** Clock polarity (2) plus clock phase (1). 0 by default. */
  readonly mode?: 0 | 1 | 2 | 3;
  /** The fastest clock to use, in hertz. The controller may go slower. 1,000,000 by default. */
  readonly speed?: number;
  /**
   * From 1 to 32; 8 by default. In memory, a word of 9 to 16 bits takes two bytes and a longer one
   * four, least significant first.
   */
  readonly bitsPerWord?: number;
  /** Whether each word goes out least significant bit first. */
  readonly lsbFirst?: boolean;
  /**
   * How the chip is selected. By default, as the system has it, which is usually "active-low". The
   * polarity of a select that is a GPIO cannot be changed, and asking for the other one fails. The
   * kernel keeps this setting after the device is closed.
   */
  readonly chipSelect?: "active-low" | "active-high" | "none";
}

/** What may differ from one segment of a transaction to the next. */
export interface SpiSegmentOptions extends Pick<SpiOptions, "speed" | "bitsPerWord"> {
  /** Milliseconds to pause after the segment, with the chip still selected. At most 65. */
  readonly delay?: number;
  /** Whether to release the chip, and select it again, before the next segment. */
  readonly deselect?: boolean;
}

/** Part of a transaction: bytes to write, how many to read, or bytes to exchange in full duplex. */
export type SpiSegment =
  & ({ readonly write: BytesLike } | { readonly read: number } | { readonly transfer: BytesLike })
  & SpiSegmentOptions;

/**
 * One chip on an SPI bus, which any number of tasks may share. Each operation waits its turn,
 * selects the chip, and releases it at the end.
 *
 * Cancel safety, for every operation: one that is still waiting its turn never starts. A
 * transaction that is on the wire runs to its end, and its result or failure is discarded.
 *
 * Every operation throws `UsageError` at the call for a bad argument, and fails with a
 * `DeviceError`: `unsupported` past `maxTransfer` or for a setting that the controller lacks,
 * `disconnected`, `closed` or `io`.
 */
export interface SpiDevice extends Closable {
  /** The device's path, such as "/dev/spidev0.0". */
  readonly path: string;
  /**
   * The most bytes that one transaction can send, and the most that it can receive. The kernel pads
   * each segment for DMA before counting, to 128 bytes on aarch64, so many short segments reach the
   * limit sooner.
   */
  readonly maxTransfer: number;
  /** Runs up to 511 segments under one chip select, and gives what each read and transfer read. */
  transaction(segments: readonly SpiSegment[]): Future<Uint8Array[]>;
  /** Sends `bytes`, and gives as many that came back meanwhile. */
  transfer(bytes: BytesLike): Future<Uint8Array>;
  /**
   * Sends `bytes`, ignoring what comes back. With `split`, more than `maxTransfer` go as several
   * transactions: the chip is released between them, and a cancel stops after the current one. No
   * other task comes between them.
   */
  write(bytes: BytesLike, options?: { readonly split?: boolean }): Future<void>;
  /** Reads `length` bytes, while sending zeros. */
  read(length: number): Future<Uint8Array>;
  /** Writes `bytes`, then reads `length` bytes, under one chip select. */
  writeRead(bytes: BytesLike, length: number): Future<Uint8Array>;
}
