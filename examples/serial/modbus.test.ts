import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { now } from "@pendant/futures";
import { openPty, openSerial } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { copy, Reader } from "@pendant/streams";
import { crc16Modbus } from "@pendant/streams/framing";
import {
  all,
  attempt,
  fromPromise,
  run,
  type Scope,
  scope,
  sleep,
  type Task,
  TimeoutError,
  type Work,
} from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";
import fc from "fast-check";
import { needsProgram } from "../../scripts/needs-program.ts";
import { runProgram } from "../../test-support/runtime.ts";
import { frame, ModbusClient, ModbusError } from "./modbus.ts";

function* errorOf(work: Work<unknown>): Task<unknown> {
  const result = yield* attempt(work);
  assert.ok(!result.ok);
  return result.error;
}

function whyNoPeer(): string | false {
  if (existsSync("/usr/include/modbus/modbus.h")) return needsProgram("gcc").skip;
  const reason = "libmodbus is not installed. On Debian: apt-get install libmodbus-dev";
  if (process.env.PENDANT_REQUIRE_PEERS) throw new Error(reason);
  return reason;
}

/** Starts libmodbus on one pseudo-terminal, and gives the path of another that is wired to it. */
function* startServer(s: Scope): Task<string> {
  const folder = mkdtempSync(`${tmpdir()}/pendant-`);
  s.defer(() => rmSync(folder, { recursive: true }));
  const source = fileURLToPath(new URL("./modbus-server.c", import.meta.url));
  execFileSync("gcc", [source, "-o", `${folder}/server`, "-lmodbus"]);
  const [near, far] = [s.use(yield* openPty()), s.use(yield* openPty())];
  s.background(copy(near, far));
  s.background(copy(far, near));
  const server = spawn(`${folder}/server`, [far.path]);
  s.defer(() => void server.kill());
  assert.equal((yield* s.use(Reader.from(server.stdout)).readLine()).status, "data");
  return near.path;
}

describe("the Modbus client, against libmodbus", { skip: whyNoPeer() }, () => {
  it("reads, writes, broadcasts and is refused, from many tasks at once", () =>
    run(scope(function* (s) {
      const port = s.use(yield* openSerial(yield* startServer(s), { baudRate: 19_200 }));
      const client = new ModbusClient(port, { timeout: 20_000 });
      const expected = Array.from({ length: 125 }, (_, index) => 3 * (10 + index));
      assert.deepEqual(yield* client.readRegisters(17, 10, 125), expected);
      assert.equal(
        (yield* errorOf(client.readRegisters(17, 199, 2)) as Task<ModbusError>).exception,
        2,
      );
      yield* client.writeRegisters(0, 150, [7, 8]);
      assert.deepEqual(yield* client.readRegisters(17, 150, 2), [7, 8]);
      yield* all(Array.from({ length: 20 }, function* (_, index) {
        const values = [0xffff - index, 0x0d0a, 0x1113];
        yield* client.writeRegisters(17, 3 * index, values);
        assert.deepEqual(yield* client.readRegisters(17, 3 * index, 3), values);
      }));
    })));

  it("prints registers as a program", () =>
    run(scope(function* (s) {
      const args = [yield* startServer(s), "19200", "17", "4", "3"];
      const ending = yield* fromPromise(runProgram(new URL("./modbus.ts", import.meta.url), args));
      assert.equal(ending.stdout, "12 15 18\n", ending.stderr);
    })));
});

describe("the Modbus client, against a device that misbehaves", () => {
  /** The device answers each request with the next reply, after its delay. */
  const against = (replies: [number, Uint8Array][], body: (client: ModbusClient) => Task<void>) =>
    simulate(scope(function* (s) {
      const serial = s.use(new SimulatedSerial());
      const port = s.use(yield* serial.open({ baudRate: 19_200 }));
      s.spawn(function* () {
        for (const [delay, reply] of replies) {
          yield* serial.device.readExact(8);
          yield* sleep(delay);
          for (const byte of reply) {
            yield* serial.device.write(Uint8Array.of(byte));
            yield* sleep(2);
          }
        }
      });
      yield* body(new ModbusClient(port, { timeout: 50, quiet: 40 }));
    }));
  const holding = (value: number) => frame(1, 3, 2, 0, value);

  it("does not take a late reply for the next one", () =>
    against([[70, holding(1)], [5, holding(2)]], function* (client) {
      assert.ok((yield* errorOf(client.readRegisters(1, 0, 1))) instanceof TimeoutError);
      assert.deepEqual(yield* client.readRegisters(1, 1, 1), [2]);
    }));

  it("refuses a damaged reply and a stranger's, and then goes on", () => {
    const damaged = holding(1).with(4, 9);
    return against([[1, damaged], [1, frame(2, 3, 2, 0, 1)], [1, holding(3)]], function* (client) {
      assert.match(String(yield* errorOf(client.readRegisters(1, 0, 1))), /bad CRC/);
      assert.ok((yield* errorOf(client.readRegisters(1, 0, 1))) instanceof ModbusError);
      assert.deepEqual(yield* client.readRegisters(1, 0, 1), [3]);
    });
  });
});

describe("the Modbus client, on a line with noise and echo", () => {
  const bytesOf = (values: number[]) => values.flatMap((value) => [value >> 8, value & 0xff]);
  const wordsOf = (bytes: number[]) =>
    Array.from({ length: bytes.length / 2 }, (_, at) => bytes[2 * at] << 8 | bytes[2 * at + 1]);

  /** Gives the outcome of `ask`, when the line answers its request with `answer`, in pieces. */
  const outcome = (ask, answer: (request: number[]) => number[], piece = 1) =>
    simulate(scope(async (s) => {
      const serial = s.use(new SimulatedSerial());
      const port = s.use(await serial.open({ baudRate: 115_200 }));
      s.spawn(async () => {
        const bytes = answer([...(await serial.device.readUntilIdle(1)).data]);
        for (let at = 0; at < bytes.length; at += piece) {
          await serial.device.write(Uint8Array.from(bytes.slice(at, at + piece)));
          await sleep(1);
        }
      });
      const result = await attempt(ask(new ModbusClient(port)));
      return result.ok ? result.value : result.error.exception ?? result.error.name;
    }));

  // Mostly the bytes that begin unit 1's frames, which are the likeliest to mislead.
  const noise = fc.array(
    fc.oneof(
      fc.nat(255).map((byte) => [byte]),
      fc.constantFrom([0], [1], [1, 3], [1, 16], [1, 0x83], [1, 3, 2], [1, 3, 4], [1, 3, 16]),
    ),
    { maxLength: 4 },
  ).map((parts) => parts.flat());
  const exchange = fc.record({
    isWrite: fc.boolean(),
    address: fc.oneof(fc.nat(0xffff), fc.constantFrom(0x0200, 0x0400, 0x1000)),
    values: fc.array(fc.nat(0xffff), { minLength: 1, maxLength: 8 }),
    echoes: fc.boolean(),
    noises: fc.tuple(noise, noise, noise),
    piece: fc.integer({ min: 1, max: 40 }),
  });

  /** Runs an exchange in which the server sends what `change` makes of the right reply. */
  function play({ isWrite, address, values, echoes, noises, piece }, change) {
    const reply = isWrite
      ? frame(1, 16, ...bytesOf([address, values.length]))
      : frame(1, 3, 2 * values.length, ...bytesOf(values));
    return outcome(
      (client) =>
        isWrite
          ? client.writeRegisters(1, address, values)
          : client.readRegisters(1, address, values.length),
      (
        request,
      ) => [...noises[0], ...echoes ? request : [], ...noises[1], ...change(reply), ...noises[2]],
      piece,
    );
  }
  const settings = { seed: 1, numRuns: 100 };

  it("finds any reply", () =>
    fc.assert(
      fc.asyncProperty(exchange, async (it) => {
        assert.deepEqual(await play(it, (reply) => reply), it.isWrite ? undefined : it.values);
      }),
      settings,
    ));

  it("finds any refusal", () =>
    fc.assert(
      fc.asyncProperty(exchange, fc.integer({ min: 1, max: 11 }), async (it, code) => {
        assert.equal(await play(it, (reply) => frame(1, reply[1] | 0x80, code)), code);
      }),
      settings,
    ));

  it("gives no value if the reply is missing or has a bit flipped", () =>
    fc.assert(
      fc.asyncProperty(exchange, fc.option(fc.nat()), async (it, bit) => {
        const damage = (reply) =>
          bit === null
            ? []
            : reply.map((byte, at) =>
              at === (bit >> 3) % reply.length ? byte ^ 1 << bit % 8 : byte
            );
        assert.match(await play(it, damage), /^(Modbus|Timeout)Error$/);
      }),
      settings,
    ));

  it("does not take register values that spell a frame for a frame", async () => {
    const refusal = wordsOf([...frame(1, 0x83, 2), 0]);
    const reply = () => [...frame(1, 3, 6, ...bytesOf(refusal))];
    assert.deepEqual(await outcome((client) => client.readRegisters(1, 0, 3), reply), refusal);
    const confirmation = wordsOf([...frame(1, 16, 0, 0, 0, 4)]);
    const write = (client) => client.writeRegisters(1, 0, confirmation);
    assert.equal(await outcome(write, (request) => request), "TimeoutError");
  });

  it("tells an echo from a reply that it resembles", async () => {
    // With a zero after it, this request is a valid reply.
    const readTwo = (client) => client.readRegisters(1, 0x0400, 2);
    assert.equal(await outcome(readTwo, (request) => [...request, 0]), "TimeoutError");
    const reply = frame(1, 3, 4, 0, 5, 0, 6);
    assert.deepEqual(await outcome(readTwo, (request) => [...request, 0, ...reply]), [5, 6]);

    // The first seven bytes of this one are.
    const low = Array.from({ length: 256 }, (_, low) => low);
    const [unit, address] = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((unit) =>
      low.map((low) => [unit, low])
    )
      .find(([unit, low]) => crc16Modbus(frame(unit, 3, 2, low, 0, 1).slice(0, 7)) === 0)!;
    const readOne = (client) => client.readRegisters(unit, 0x200 + address, 1);
    assert.equal(await outcome(readOne, (request) => request), "TimeoutError");
    assert.deepEqual(await outcome(readOne, (request) => request.slice(0, 7)), [address << 8]);

    // And this reply begins with the whole of its request.
    const data = [...frame(1, 3, 6, 0, 0, 3).slice(3), 9];
    const readThree = (client) => client.readRegisters(1, 0x0600, 3);
    assert.deepEqual(await outcome(readThree, () => [...frame(1, 3, 6, ...data)]), wordsOf(data));
  });

  it("leaves the units their time after a broadcast, wherever that is cancelled", () =>
    cancelAtEveryWait((simulation) =>
      scope(async (s) => {
        const serial = s.use(new SimulatedSerial());
        const client = new ModbusClient(s.use(await serial.open({ baudRate: 115_200 })), {
          turnaround: 50,
        });
        const heard: [unit: number, time: number][] = [];
        s.background(async () => {
          for (;;) {
            const { data } = await serial.device.readUntilIdle(1);
            heard.push([data[0], now()]);
            await serial.device.write(data);
            if (data[0] === 1) await serial.device.write(frame(1, 3, 2, 0, 9));
          }
        });
        simulation.target(s.spawn(client.writeRegisters(0, 0, [9])));
        await sleep(1);
        assert.deepEqual(await client.readRegisters(1, 0, 1), [9]);
        if (!simulation.hasCancelled) assert.deepEqual(heard.map(([unit]) => unit), [0, 1]);
        if (heard.length === 2) assert.ok(heard[1][1] - heard[0][1] >= 50);
      })
    ));

  it("refuses to read by broadcast", async () => {
    const client = new ModbusClient(undefined as never);
    await assert.rejects(async () => await client.readRegisters(0, 0, 1), RangeError);
  });
});
