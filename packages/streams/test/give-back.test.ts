import assert from "node:assert/strict";
import { test } from "node:test";
import { join, never, timeout } from "@pendant/futures";
import { pipe, Reader } from "@pendant/streams";
import { all, attempt, sleep, withTimeout } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import fc from "fast-check";

const READS = {
  read: (reader) => reader.read(),
  readExact: (reader) => reader.readExact(3),
  readLine: (reader) => reader.readLine(),
  "a piece of a line": (reader) => reader.readLine({ maxLength: 4 }),
  readLines: (reader) => reader.readLines(),
  readUntil: (reader) => reader.readUntil("b"),
  readText: (reader) => reader.readText(),
  readAll: (reader) => reader.readAll(),
  lines: (reader) => reader.lines().receive(),
};

/** Does the reads in turn, each after an abandoned one if its step has that, and then reads the rest. */
async function resultsOf(chunks, steps) {
  const reader = Reader.from(chunks), results = [];
  for (const { read, abandoned } of steps) {
    if (abandoned !== undefined) {
      const wait = READS[abandoned](reader);
      await attempt(withTimeout(results.length % 2 ? all([wait, never]) : join(wait, never()), 1));
    }
    results.push(await attempt(READS[read](reader)).then((result) => result.value));
  }
  return [...results, await reader.readAllText()];
}

test("a read that all or join abandons has taken nothing", async () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "b", "é", "\r", "\n", "\r\n"),
    minLength: 1,
  });
  // These give whatever has been buffered, which an abandoned read may add to.
  const exact = Object.keys(READS).filter((name) => !/^read(Text|Lines)?$/.test(name));
  const step = fc.record({
    read: fc.constantFrom(...exact),
    abandoned: fc.constantFrom(...Object.keys(READS)),
  });
  const property = fc.asyncProperty(
    fc.array(text),
    fc.array(step),
    (texts, steps) =>
      simulate(async () => {
        const chunks = texts.map((each) => new TextEncoder().encode(each));
        const expected = await resultsOf(chunks, steps.map(({ read }) => ({ read })));
        assert.deepEqual(await resultsOf(chunks, steps), expected);
      }, { patience: 0 }),
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("bytes that go back reach a read that is waiting by then", () =>
  simulate(async () => {
    const { reader, writer } = pipe();
    await writer.write("first\n");
    const later = async () => (await sleep(1), (await reader.readLine()).data);
    const [, line] = await all([timeout(join(reader.readLine(), never()), 5), later]);
    assert.equal(line, "first");
  }));
