import type { Future } from "@pendant/futures";
import type { BytesLike } from "../arguments.ts";
import type { Closable } from "../lifetime.ts";

/** One message of a transaction: bytes to write, or how many to read. At most 8,192 of either. */
export type I2cMessage = { readonly write: BytesLike } | { readonly read: number };

/** The order of the two bytes of a 16-bit value. SMBus chips are "little". */
export type ByteOrder = "big" | "little";

/** How to talk to one chip. */
export interface I2cDeviceOptions {
  /** How many bytes a register's number takes, most significant first. 1 by default. */
  readonly registerBytes?: 1 | 2;
  /** Whether the address has 10 bits rather than 7. */
  readonly tenBit?: boolean;
  /** Whether to talk to a chip that a kernel driver has claimed, which can confuse that driver. */
  readonly force?: boolean;
}

/**
 * One chip on an I2C bus. Every operation waits its turn and then has the bus to itself. Operations
 * go in the order in which they are first waited for.
 *
 * Cancel safety, for every operation: one that is still waiting its turn never starts. A
 * transaction that is on the wire runs to its end, and its result or failure is discarded.
 *
 * Every operation throws `UsageError` at the call for a bad argument, and fails with a
 * `DeviceError`: `no-acknowledge` if the chip does not answer, `busy` if a kernel driver has
 * claimed it, `unsupported` if the adapter cannot do it, `disconnected`, `closed` or `io`.
 */
export interface I2cDevice {
  /** The chip's address. */
  readonly address: number;
  /** Sends up to 42 messages with a repeated start between them, and gives what each read read. */
  transaction(messages: readonly I2cMessage[]): Future<Uint8Array[]>;
  /** Writes `bytes`. */
  write(bytes: BytesLike): Future<void>;
  /** Reads `length` bytes. */
  read(length: number): Future<Uint8Array>;
  /** Writes `bytes` and, after a repeated start, reads `length` bytes. */
  writeRead(bytes: BytesLike, length: number): Future<Uint8Array>;
  /** Reads one register. */
  readRegister(register: number): Future<number>;
  /** Writes one register. */
  writeRegister(register: number, value: number): Future<void>;
  /** Reads `length` bytes, starting at a register. */
  readRegisters(first: number, length: number): Future<Uint8Array>;
  /** Writes `bytes`, starting at a register. */
  writeRegisters(first: number, bytes: BytesLike): Future<void>;
  /** Reads an unsigned 16-bit value. */
  readWord(register: number, order: ByteOrder | `${ByteOrder}-endian`): Future<number>;
  /** Writes an unsigned 16-bit value. */
  writeWord(
    register: number,
    value: number,
    order: ByteOrder | `${ByteOrder}-endian`,
  ): Future<void>;
  /**
   * Sets the bits of `mask` to those of `value`, and gives the register's new contents. No other
   * task of this bus comes between the read and the write. Cancelled during the read, it never writes.
   */
  updateRegister(register: number, mask: number, value: number): Future<number>;
}

/** A chip that a scan found. */
export interface I2cScanEntry {
  /** Its 7-bit address. */
  readonly address: number;
  /** Whether a kernel driver has claimed the address, which was therefore not probed. */
  readonly isClaimed: boolean;
}

/** An I2C adapter, which any number of tasks may share. */
export interface I2cBus extends Closable {
  /** The adapter's path, such as "/dev/i2c-1". */
  readonly path: string;
  /**
   * Whether the adapter can do only those transactions that are SMBus commands. Any other fails as
   * `unsupported`, and is never split up. Packet error checking, and block reads whose length the
   * chip chooses, are not offered.
   */
  readonly isSmbusOnly: boolean;
  /**
   * The chip at `address`. This sends nothing, and the result needs no closing.
   * @throws {UsageError} if the address or an option is out of range.
   */
  device(address: number, options?: I2cDeviceOptions): I2cDevice;
  /**
   * Probes the addresses from 0x08 to 0x77. A probe can disturb a chip that does not expect it. It
   * is a one-byte read where EEPROMs live, and an empty write elsewhere.
   *
   * Cancel safety: it stops after the probe that is on the wire.
   * @throws {DeviceError} if the bus itself fails.
   */
  scan(): Future<I2cScanEntry[]>;
}
