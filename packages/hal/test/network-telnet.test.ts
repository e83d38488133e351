import assert from "node:assert/strict";
import { describe, it } from "node:test";
import fc from "fast-check";
import { Negotiation } from "../src/serial/network/negotiation.ts";
import {
  escape,
  MAX_SUBNEGOTIATION,
  subnegotiation,
  TelnetParser,
} from "../src/serial/network/telnet.ts";
import { DO, DONT, IAC, SB, SE, WILL, WONT } from "./rfc2217-server.ts";

const RUNS = { seed: 2217, numRuns: 500 };

/** Mostly the bytes that mean something, or commands would be rare. */
const byte = fc.oneof(fc.nat(255), fc.constantFrom(IAC, IAC, SB, SE, WILL, DO, 0, 10, 13));
const bytes = fc.array(byte, { maxLength: 200, size: "max" });
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
const verb = fc.constantFrom(WILL, WONT, DO, DONT);

/** All that the parser tells of `stream`, cut into `cuts` in turn. Each data byte is one event. */
function parse(stream: number[], cuts = [Infinity], isBinary = true): unknown[] {
  const events: unknown[] = [];
  const parser = new TelnetParser({
    onData: (data) => (assert.ok(data.length > 0), events.push(...data)),
    onNegotiation: (verb, option) => events.push({ verb, option }),
    onSubnegotiation: (body) => events.push([...body]),
    onOverflow: () => events.push("overflow"),
  });
  parser.isBinary = isBinary;
  for (let at = 0, turn = 0; at < stream.length;) {
    parser.push(Uint8Array.from(stream.slice(at, at += cuts[turn++ % cuts.length])));
  }
  return events;
}

describe("the Telnet parser", () => {
  it("tells the same of any bytes, however they are cut", () => {
    fc.assert(
      fc.property(bytes, sizes, fc.boolean(), (stream, cuts, isBinary) => {
        assert.deepEqual(parse(stream, cuts, isBinary), parse(stream, [Infinity], isBinary));
      }),
      RUNS,
    );
  });

  it("gives back any mix of data and commands, in order", () => {
    const part = fc.oneof(
      bytes.map((data) => ({ sent: [...escape(Uint8Array.from(data), true)], told: data })),
      bytes.map((body) => ({ sent: subnegotiation(body), told: [body] })),
      fc.tuple(verb, byte).map(([verb, option]) => ({
        sent: [IAC, verb, option],
        told: [{ verb, option }],
      })),
      fc.integer({ min: 0, max: SB - 1 }).map((other) => ({ sent: [IAC, other], told: [] })),
    );
    fc.assert(
      fc.property(fc.array(part), sizes, (parts, cuts) => {
        const told = parts.flatMap(({ told }): unknown[] => told);
        assert.deepEqual(parse(parts.flatMap(({ sent }) => sent), cuts), told);
      }),
      RUNS,
    );
  });

  it("gives back any data outside binary mode, however the writes are cut", () => {
    fc.assert(
      fc.property(fc.array(bytes), sizes, (writes, cuts) => {
        const stream = writes.flatMap((data) => [...escape(Uint8Array.from(data), false)]);
        assert.deepEqual(parse(stream, cuts, false), writes.flat());
      }),
      RUNS,
    );
  });

  it("drops a subnegotiation that another command cuts short", () => {
    assert.deepEqual(parse([IAC, SB, 44, 1, IAC, DO, 3, 65]), [{ verb: DO, option: 3 }, 65]);
  });

  it("gives up on a subnegotiation with no end", () => {
    const longest = Array(MAX_SUBNEGOTIATION).fill(1);
    assert.deepEqual(parse([IAC, SB, ...longest, IAC, SE]), [longest]);
    assert.deepEqual(parse([IAC, SB, ...longest, 1, 1, IAC, SE, 65]), ["overflow"]);
  });
});

describe("Telnet negotiation", () => {
  it("falls silent with a peer that acknowledges everything", () => {
    const acknowledgement = { [WILL]: DO, [WONT]: DONT, [DO]: WILL, [DONT]: WONT };
    const request = fc.tuple(verb, fc.constantFrom(0, 1, 3, 24, 44));
    fc.assert(
      fc.property(fc.array(request), (requests) => {
        const negotiation = new Negotiation();
        negotiation.begin();
        for (const [verb, option] of requests) {
          const [, reply] = negotiation.receive(verb, option);
          if (reply) assert.deepEqual(negotiation.receive(acknowledgement[reply], option), []);
        }
      }),
      RUNS,
    );
  });
});
