import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { formatSentence, parseSentence } from "../src/nmea.ts";

test("a sentence gives its talker, type and fields, the empty ones included", () => {
  assert.deepEqual(parseSentence("$GPGLL,4916.45,N,12311.12,W,225444,A,*1D"), {
    talker: "GP",
    type: "GLL",
    fields: ["4916.45", "N", "12311.12", "W", "225444", "A", ""],
  });
});

test("a maker's own sentence has the talker P", () => {
  assert.deepEqual(parseSentence("$PMTK220,1000*1F"), {
    talker: "P",
    type: "MTK220",
    fields: ["1000"],
  });
});

test("a sentence may begin with ! and have its checksum in lower case", () => {
  assert.equal(parseSentence("!PMTK220,1000*1f")?.type, "MTK220");
});

test("a line that is not wholly a sentence is refused", () => {
  const lines = ["", "$PMTK220,1000", "$PMTK220,1000*1", "x$PMTK220,1000*1F", "$PMTK220,1000*1F "];
  for (const line of [...lines, "$PMTK220,1000\0*1F", "$PMTK220,1000éé*1F"]) {
    assert.equal(parseSentence(line), undefined, line);
  }
});

test("any sentence is accepted, and none is after one bit of its body flips", () => {
  const property = fc.property(
    fc.string({ minLength: 1 }),
    fc.nat(),
    fc.nat(6),
    (body, at, bit) => {
      const line = formatSentence(body).trimEnd();
      assert.ok(parseSentence(line));
      const bytes = new TextEncoder().encode(line);
      bytes[1 + at % body.length] ^= 1 << bit;
      assert.equal(parseSentence(new TextDecoder().decode(bytes)), undefined);
    },
  );
  fc.assert(property, { seed: 183 });
});
