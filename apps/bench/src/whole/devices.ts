// The devices behind the pseudo-terminals of the serial and Modbus programs.
import { deepEqual, equal, match } from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { ReadStream } from "node:tty";
import { fix, SENTENCES, SPOILT_EVERY } from "../rows/serial/nmea.ts";
import { makeTerminals } from "../rows/serial/terminals.ts";
import type { Load, Running } from "./load.ts";

const PORTS = 8;

/** Sends a piece each millisecond, as a USB adapter hands them over. It gives the time of the last. */
async function send(master: number, pieces: Buffer[]): Promise<number> {
  for (const piece of pieces.slice(0, -1)) {
    writeSync(master, piece);
    await delay(1);
  }
  const sent = performance.now();
  writeSync(master, pieces.at(-1)!);
  return sent;
}

function split(bytes: Buffer, count: number): Buffer[] {
  const edge = (index: number): number => Math.floor(bytes.length * index / count);
  return Array.from({ length: count }, (_, index) => bytes.subarray(edge(index), edge(index + 1)));
}

async function expectSilence({ output }: Running): Promise<void> {
  match((await output.next()).value, /^\d is silent$/);
}

/** Satellite receivers. At the real pace each sends 40 fixes a second, a sentence in three pieces. */
export function receivers(): Load {
  const terminals = makeTerminals(PORTS);
  const fixes = Array.from({ length: 6 * SPOILT_EVERY }, (_, second) => {
    const sentences = fix(second).split(/(?<=\n)/);
    return {
      whole: [Buffer.from(sentences.join(""))],
      pieces: sentences.flatMap((sentence) => split(Buffer.from(sentence), 3)),
      valid: SENTENCES - Number(second % SPOILT_EVERY === 0),
      longitude: sentences[1].split(",")[4],
    };
  });
  return {
    lanes: PORTS,
    period: 25,
    messages: SENTENCES,
    timeout: 2000,
    args: terminals.map(({ path }) => path),
    attach({ output }) {
      const waiting: ((line: string) => void)[] = [];
      void (async () => {
        for (let line; !(line = await output.next()).done;) {
          waiting[parseInt(line.value)](line.value);
        }
      })();
      return (lane) => {
        let [count, valid] = [lane, 0];
        return async (isPaced) => {
          const next = fixes[count++ % fixes.length];
          const answer = new Promise((resolve) => waiting[lane] = resolve);
          const sent = await send(terminals[lane].master, isPaced ? next.pieces : next.whole);
          equal(await answer, `${lane} ${valid += next.valid} ${next.longitude}`);
          return performance.now() - sent;
        };
      };
    },
    stall: expectSilence,
  };
}

/** Adds the CRC. It is worked out here, so that the check shares no code with a contender. */
function frame(...bytes: number[]): Buffer {
  let crc = 0xffff;
  for (const byte of bytes) {
    crc ^= byte & 0xff;
    for (let bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xa001 : 0);
  }
  return Buffer.from([...bytes, crc, crc >> 8]);
}

/**
 * Modbus units. At the real pace each answers 100 polls a second, a reply in two pieces. The answer
 * to a reply is the next request, whose address shows that the registers were read.
 */
export function modbusUnits(): Load {
  const terminals = makeTerminals(PORTS);
  return {
    lanes: PORTS,
    period: 10,
    messages: 1,
    timeout: 1000,
    args: terminals.map(({ path }) => path),
    attach: () => async (lane) => {
      const { master } = terminals[lane];
      const input = new ReadStream(master)[Symbol.asyncIterator]();
      let [address, count] = [0, lane];
      async function expectRequest(): Promise<void> {
        deepEqual((await input.next()).value, frame(1, 3, address >> 8, address, 0, 10));
      }
      await expectRequest();
      return async (isPaced) => {
        const registers = Array.from({ length: 10 }, () => ++count * 7919 % 65_536);
        const reply = frame(1, 3, 20, ...registers.flatMap((value) => [value >> 8, value]));
        address = registers.reduce((sum, value) => sum + value) % 60_000;
        const sent = await send(master, split(reply, isPaced ? 2 : 1));
        await expectRequest();
        return performance.now() - sent;
      };
    },
    stall: expectSilence,
  };
}
