// A Modbus RTU client for holding registers. To read some: modbus.ts PORT BAUD UNIT ADDRESS COUNT
import process from "node:process";
import { openSerial, type SerialPort } from "@pendant/hal";
import { crc16Modbus } from "@pendant/streams/framing";
import { Mutex } from "@pendant/sync";
import {
  type AwaitableTask,
  call,
  main,
  scope,
  sleep,
  TimeoutError,
  withTimeout,
} from "@pendant/task";
import { EXCEPTION, ReplyFinder, type Shape } from "./modbus-reply.ts";

const READ_REGISTERS = 0x03;
const WRITE_REGISTERS = 0x10;
const BROADCAST = 0;
const MAX_UNIT = 247;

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
  /** The time that the units get to act on a broadcast, before the next request. 200 by default. */
  readonly turnaround?: number;
}

/** The bytes with their CRC added. */
export function frame(...bytes: number[]): Uint8Array {
  const sum = crc16Modbus(Uint8Array.from(bytes));
  return Uint8Array.of(...bytes, sum & 0xff, sum >> 8);
}

function inRange(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RangeError(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
}

function word(name: string, value: number, least = 0, most = 0xffff): number[] {
  return [inRange(name, value, least, most) >> 8, value & 0xff];
}

/**
 * One bus, which any number of tasks can share. It passes over noise, and over the echo of its own
 * requests that some RS-485 adapters give. Its calls throw `ModbusError` or `TimeoutError`.
 */
export class ModbusClient {
  private readonly port: SerialPort;
  private readonly timeout: number;
  private readonly quiet: number;
  private readonly turnaround: number;
  private readonly turn = new Mutex();
  /** The silence that is owed because a request was given up, so that its reply may still come. */
  private owedSilence = 0;

  /** The port should have no `timeout` of its own. */
  constructor(port: SerialPort, options: ModbusOptions = {}) {
    this.port = port;
    this.timeout = options.timeout ?? 1000;
    this.quiet = options.quiet ?? this.timeout;
    this.turnaround = options.turnaround ?? 200;
  }

  /** Reads `count` holding registers. */
  readRegisters(unit: number, address: number, count: number): AwaitableTask<number[]> {
    return call(async () => {
      const range = [...word("address", address), ...word("count", count, 1, 125)];
      const request = frame(inRange("unit", unit, 1, MAX_UNIT), READ_REGISTERS, ...range);
      const head = [unit, READ_REGISTERS, 2 * count];
      const reply = await this.ask(request, { head, length: head.length + 2 * count + 2 });
      const data = reply.slice(head.length);
      return Array.from({ length: count }, (_, at) => data[2 * at] << 8 | data[2 * at + 1]);
    });
  }

  /** Writes consecutive holding registers. Unit 0 is every unit at once, and none of them answers. */
  writeRegisters(unit: number, address: number, values: number[]): AwaitableTask<void> {
    return call(async () => {
      const range = [...word("address", address), ...word("count", values.length, 1, 123)];
      const head = [inRange("unit", unit, BROADCAST, MAX_UNIT), WRITE_REGISTERS, ...range];
      const data = values.flatMap((value) => word("A value", value));
      const request = frame(...head, data.length, ...data);
      if (unit === BROADCAST) await this.broadcast(request);
      else await this.ask(request, { head, length: head.length + 2 });
    });
  }

  private async ask(request: Uint8Array, shape: Shape): Promise<number[]> {
    using _ = await this.turn.lock();
    await this.send(request, this.quiet);
    const reply = await this.receive(new ReplyFinder(request, shape), request[0]);
    this.owedSilence = 0;
    if (reply[1] < EXCEPTION) return reply;
    throw new ModbusError(`Unit ${reply[0]} gave exception ${reply[2]}`, reply[2]);
  }

  private async broadcast(request: Uint8Array): Promise<void> {
    using _ = await this.turn.lock();
    await this.send(request, this.turnaround);
    await sleep(this.turnaround);
    this.owedSilence = 0;
  }

  /** `silence` is what the next request must wait for, should this one be given up. */
  private async send(request: Uint8Array, silence: number): Promise<void> {
    const { port, owedSilence } = this;
    if (owedSilence > 0) {
      await withTimeout(async () => {
        while ((await port.read({ timeout: owedSilence })).status === "data");
      }, this.timeout + 2 * owedSilence);
    }
    // A gap of 3.5 characters starts a frame.
    await sleep(Math.max(1.75, 3.5 * 11_000 / port.settings.baudRate));
    port.discardInput();
    this.owedSilence = silence;
    await port.write(request);
    await port.flush();
  }

  private async receive(finder: ReplyFinder, unit: number): Promise<number[]> {
    try {
      return await withTimeout(async () => {
        for (;;) {
          const read = await this.port.read();
          if (read.status !== "data") {
            throw new ModbusError(`A read of the port gave "${read.status}"`);
          }
          const reply = finder.add(read.data);
          if (reply !== undefined) return reply;
        }
      }, this.timeout);
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      const reply = finder.finish();
      if (reply !== undefined) return reply;
      if (finder.sawBadCrc) throw new ModbusError(`The reply of unit ${unit} has a bad CRC`);
      if (!finder.sawStrayFrame) throw error;
      throw new ModbusError(`The reply is not unit ${unit}'s answer to this request`);
    }
  }
}

if (import.meta.main) {
  const [path, ...numbers] = process.argv.slice(2);
  const [baudRate, unit, address, count] = numbers.map(Number);
  if (numbers.length !== 4) {
    console.error("Usage: modbus.ts PORT BAUD UNIT ADDRESS COUNT");
    process.exit(2);
  }
  await main(scope(async (s) => {
    const port = s.use(await openSerial(path, { baudRate, parity: "even" }));
    console.log((await new ModbusClient(port).readRegisters(unit, address, count)).join(" "));
  }));
}
