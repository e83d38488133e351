import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { openPty, openSerial } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { copy, Reader } from "@pendant/streams";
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
import { simulate } from "@pendant/task/testing";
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
  it("reads, writes and is refused, from many tasks at once", () =>
    run(scope(function* (s) {
      const port = s.use(yield* openSerial(yield* startServer(s), { baudRate: 19_200 }));
      const client = new ModbusClient(port, { timeout: 20_000 });
      const expected = Array.from({ length: 125 }, (_, index) => 3 * (10 + index));
      assert.deepEqual(yield* client.readRegisters(17, 10, 125), expected);
      assert.equal(
        (yield* errorOf(client.readRegisters(17, 199, 2)) as Task<ModbusError>).exception,
        2,
      );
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
