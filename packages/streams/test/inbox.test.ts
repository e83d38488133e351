import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { CallbackContext, PENDING } from "@pendant/futures";
import { Inbox } from "@pendant/streams";

const size = fc.oneof(fc.nat(20), fc.nat(40_000));
const steps = fc.array(fc.tuple(fc.constantFrom("put", "put", "poll", "drop", "take"), size));

test("an inbox gives every byte once and in order, and only then its failure", () => {
  const property = fc.property(steps, (steps) => {
    const cx = new CallbackContext("the test");
    const inbox = new Inbox("input");
    let [first, end] = [0, 0];
    const assertNext = (bytes) => assert.ok(bytes.every((byte) => byte === first++ % 251));
    for (const [step, size] of steps) {
      if (step === "put") inbox.put(new Uint8Array(size).map(() => end++ % 251));
      else if (step === "take") assertNext(inbox.take());
      else if (step === "drop") inbox.drop(size), first = Math.min(first + size, end);
      else if (first === end) assert.equal(inbox.poll(cx), PENDING);
      else assertNext(inbox.poll(cx));
      assert.equal(inbox.size, end - first);
    }
    inbox.fail(new Error("unplugged"));
    inbox.end();
    while (first < end) assertNext(inbox.poll(cx));
    assert.throws(() => inbox.poll(cx), /unplugged/);
  });
  fc.assert(property, { seed: 24 });
});
