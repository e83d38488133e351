// A Modbus RTU client for holding registers. To read some: modbus.ts PORT BAUD UNIT ADDRESS COUNT
import process from "node:process";
import { openSerial, type SerialPort } from "@pendant/hal";
import { Mutex } from "@pendant/sync";
import { main, scope, sleep, type Task, withTimeout } from "@pendant/task";

const READ_REGISTERS = 0x03;
const WRITE_REGISTERS = 0x10;
const EXCEPTION = 0x80;

/** A server's refusal, or a reply that cannot be trusted. */
export class ModbusError extends Error {
  override name = "ModbusError";
  /** The server's exception code, if it sent one: 2 is an illegal address. */
  readonly exception: number | undefined;

  /** Describes one failed request. */
  constructor(message: string, exception?: number) {
    super(message);
    this.exception = exception;
  }
}

/** The limits of a client, in milliseconds. */
export interface ModbusOptions {
  /** For a whole reply, counted from the end of the request. 1,000 by default. */
  readonly timeout?: number;
  /**
   * The silence to wait for after a request has failed. RTU has no sequence numbers, so a reply
   * that comes later still cannot be told from the next one. The `timeout` by default.
   */
  readonly quiet?: number;
}

/** The CRC of Modbus. Over a frame that ends in its own CRC, it is zero. */
export function crc(bytes: Iterable<number>): number {
  let sum = 0xffff;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xa001 : sum >> 1;
  }
  return sum;
}

/** The bytes with their CRC added. */
export function frame(...bytes: number[]): Uint8Array {
  const sum = crc(bytes);
  return Uint8Array.of(...bytes, sum & 0xff, sum >> 8);
}

function inRange(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RangeError(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
}

function word(name: string, value: number, least = 0, most = 0xffff): number[] {
  return [inRange(name, value, least, most) >> 8, value & 0xff];
}

/** One bus, which any number of tasks can share. Its calls throw `ModbusError` or `TimeoutError`. */
export class ModbusClient {
  private readonly port: SerialPort;
  private readonly timeout: number;
  private readonly quiet: number;
  private readonly turn = new Mutex();
  /** Whether a request was given up, so that its reply may still come. */
  private isUnsettled = false;

  /** The port should have no `timeout` of its own. */
  constructor(port: SerialPort, { timeout = 1000, quiet = timeout }: ModbusOptions = {}) {
    this.port = port;
    this.timeout = timeout;
    this.quiet = quiet;
  }

  /** Reads `count` holding registers. */
  *readRegisters(unit: number, address: number, count: number): Task<number[]> {
    const range = [...word("address", address), ...word("count", count, 1, 125)];
    const reply = yield* this.request(unit, READ_REGISTERS, range, [2 * count], 2 * count);
    return Array.from(
      { length: count },
      (_, index) => reply[2 * index] << 8 | reply[2 * index + 1],
    );
  }

  /** Writes consecutive holding registers. */
  *writeRegisters(unit: number, address: number, values: number[]): Task<void> {
    const range = [...word("address", address), ...word("count", values.length, 1, 123)];
    const data = values.flatMap((value) => word("A value", value));
    yield* this.request(unit, WRITE_REGISTERS, [...range, data.length, ...data], range, 0);
  }

  /** Gives the `length` bytes that follow `echo` in the reply. */
  private *request(
    unit: number,
    code: number,
    data: number[],
    echo: number[],
    length: number,
  ): Task<Uint8Array> {
    const request = frame(inRange("unit", unit, 1, 247), code, ...data);
    using _ = yield* this.turn.lock();
    yield* withTimeout(this.settle(), this.timeout + 2 * this.quiet);
    this.isUnsettled = true;
    yield* this.port.write(request);
    yield* this.port.flush();
    const head = [unit, code, ...echo];
    const reply = yield* withTimeout(this.receive(head.length + length + 2), this.timeout);
    if (crc(reply) !== 0) throw new ModbusError(`The reply of unit ${unit} has a bad CRC`);
    const isRefusal = reply[0] === unit && reply[1] === (code | EXCEPTION);
    if (!isRefusal && head.some((byte, at) => byte !== reply[at])) {
      throw new ModbusError(`The reply is not unit ${unit}'s answer to this request`);
    }
    this.isUnsettled = false;
    if (isRefusal) throw new ModbusError(`Unit ${unit} gave exception ${reply[2]}`, reply[2]);
    return reply.subarray(head.length, -2);
  }

  /** Waits out any late reply, and then the gap of 3.5 characters that starts a frame. */
  private *settle(): Task<void> {
    while (this.isUnsettled && (yield* this.port.read({ timeout: this.quiet })).status === "data");
    yield* sleep(Math.max(1.75, 3.5 * 11_000 / this.port.settings.baudRate));
    this.port.discardInput();
  }

  /** USB adapters break up a frame with gaps of their own, so its end is found by its length. */
  private *receive(length: number): Task<Uint8Array> {
    const head = yield* this.port.peek(2);
    const isRefusal = head.status === "data" && head.data[1] >= EXCEPTION;
    const reply = yield* this.port.readExact(isRefusal ? 5 : length);
    if (reply.status === "data") return reply.data;
    throw new ModbusError(`A read of the port gave "${reply.status}"`);
  }
}

if (import.meta.main) {
  const [path, ...numbers] = process.argv.slice(2);
  const [baudRate, unit, address, count] = numbers.map(Number);
  if (numbers.length !== 4) {
    console.error("Usage: modbus.ts PORT BAUD UNIT ADDRESS COUNT");
    process.exit(2);
  }
  await main(scope(function* (s) {
    const port = s.use(yield* openSerial(path, { baudRate, parity: "even" }));
    console.log((yield* new ModbusClient(port).readRegisters(unit, address, count)).join(" "));
  }));
}
