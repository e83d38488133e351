// What every GPIO chip must do: a simulated one here, and the kernel's gpio-sim in the guest.
import assert from "node:assert/strict";
import { type Future, select, timeout } from "@pendant/futures";
import type { Edge, EdgeSource, GpioChip } from "@pendant/hal";
import { type Scope, sleep, yieldNow } from "@pendant/task";
import { failure, type TaskTest } from "./support.ts";

/** A chip whose lines are all low, and the world outside it. */
export interface GpioRig {
  open(): Future<GpioChip>;
  set(offset: number, level: boolean): void;
  level(offset: number): boolean;
  unplug(): void;
}

const NAMES = ["BUTTON", "LED", "D0", "D1", "NC", "NC", ...new Array<string>(60).fill("")];
const [BUTTON, LED, D0, D1] = [0, 1, 2, 3];
/** Long enough that no stall of a loaded machine looks like a steady level. */
const DEBOUNCE = 600;

function drain(source: EdgeSource): Edge[] {
  const edges: Edge[] = [];
  for (let edge; (edge = source.tryEdge()) !== undefined;) edges.push(edge);
  return edges;
}

const kinds = (source: EdgeSource) => drain(source).map(({ kind }) => kind);

export function gpioConformance(test: TaskTest, makeRig: (s: Scope, names: string[]) => GpioRig) {
  function* setUp(s: Scope) {
    const rig = makeRig(s, NAMES);
    const chip = s.use(yield* rig.open());
    const play = (offset: number, ...levels: number[]) =>
      levels.forEach((level) => rig.set(offset, level === 1));
    return { rig, chip, play };
  }

  test("an input follows its pin, by name or by offset, and activeLow turns it", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const plain = chip.input("BUTTON");
    const turned = chip.input(D0, { activeLow: true });
    assert.deepEqual([plain.read(), turned.read()], [false, true]);
    rig.set(BUTTON, true);
    rig.set(D0, true);
    assert.deepEqual([plain.read(), turned.read()], [true, false]);
    assert.deepEqual([kinds(plain), kinds(turned)], [["rising"], ["falling"]]);
  });

  test("a bias decides the level of a line that nothing drives", function* (s) {
    const { chip } = yield* setUp(s);
    for (const [bias, level] of [["pull-up", true], ["pull-down", false]] as const) {
      const input = chip.input("BUTTON", { bias });
      assert.equal(input.read(), level);
      yield* input.close();
    }
  });

  test("an output starts at its initial level, then follows write and toggle", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const led = chip.output("LED", { initial: true });
    assert.equal(rig.level(LED), true);
    led.write(0);
    assert.deepEqual([rig.level(LED), led.read()], [false, false]);
    led.toggle();
    assert.deepEqual([rig.level(LED), led.read()], [true, true]);
    chip.output("D0", { activeLow: true });
    assert.equal(rig.level(D0), true);
  });

  test("an open drain only pulls low, and an open source only high", function* (s) {
    const { rig, chip } = yield* setUp(s);
    rig.set(D1, true);
    const drain = chip.output(D0, { drive: "open-drain", initial: true });
    const source = chip.output(D1, { drive: "open-source" });
    assert.deepEqual([drain.read(), source.read()], [false, true]);
  });

  test("64 lines are written and read at once, in the order asked for", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const offsets = Array.from({ length: 64 }, (_, index) => 65 - index);
    const initial = offsets.map((offset) => offset % 3 === 2);
    const outputs = chip.outputs(offsets, { initial });
    assert.deepEqual(offsets.map(rig.level), initial);
    const next = offsets.map((offset) => offset % 5 < 2);
    outputs.write(next);
    assert.deepEqual([offsets.map(rig.level), outputs.read()], [next, next]);
    yield* outputs.close();
    offsets.forEach((offset, index) => rig.set(offset, initial[index]));
    assert.deepEqual(chip.inputs(offsets, { edges: "none" }).read(), initial);
  });

  test("a busy line names its holder, and a refused group takes none of its lines", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const led = s.use(yield* rig.open()).output("LED", { holder: "blinker" });
    assert.deepEqual(chip.lines()[LED], {
      offset: LED,
      name: "LED",
      holder: "blinker",
      direction: "output",
    });
    assert.throws(() => chip.inputs(["BUTTON", "LED"]), {
      kind: "busy",
      code: "EBUSY",
      message: /line "LED" is held by "blinker"/,
    });
    assert.equal(chip.lines()[BUTTON].holder, undefined);
    yield* led.close();
    chip.inputs(["BUTTON", "LED"]);
  });

  test("a line that is missing, ambiguous or repeated is refused", function* (s) {
    const { chip } = yield* setUp(s);
    assert.throws(() => chip.input("NOPE"), { kind: "not-found", message: /"NOPE"/ });
    assert.throws(() => chip.input(529), { kind: "not-found", message: /0 to 65, not 529/ });
    assert.throws(() => chip.input("NC"), { name: "UsageError", message: /several/ });
    assert.throws(() => chip.inputs(["LED", LED]), { name: "UsageError", message: /twice/ });
  });

  test("an edge wakes a waiting task", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const waiter = s.spawn(chip.input("BUTTON").waitForEdge());
    yield* sleep(5);
    rig.set(BUTTON, true);
    const { kind, line, lost } = yield* waiter;
    assert.deepEqual({ kind, line, lost }, { kind: "rising", line: "BUTTON", lost: 0 });
  });

  test("a burst on two lines that nobody waited for arrives whole and in order", function* (s) {
    const { chip, play } = yield* setUp(s);
    play(D0, 1);
    play(D1, 1);
    const reader = chip.inputs(["D0", "D1"], { edges: "falling" });
    const card = Array.from("1001101000111101001011000010110110", Number);
    for (const bit of card) play(D0 + bit, 0, 1);
    const edges: Edge[] = [];
    while (edges.length < card.length) edges.push(yield* reader.waitForEdge());
    assert.deepEqual(edges.map(({ line }) => Number(line === "D1")), card);
    assert.ok(edges.every(({ lost }) => lost === 0));
    const times = edges.map(({ timestamp }) => timestamp);
    assert.deepEqual(times, times.toSorted((a, b) => a - b));
    assert.equal(reader.tryEdge(), undefined);
  });

  test(
    "a timestamp is when the edge happened, in milliseconds, not when it was read",
    function* (s) {
      const { chip, play } = yield* setUp(s);
      const input = chip.input("BUTTON");
      play(BUTTON, 1);
      yield* sleep(50);
      play(BUTTON, 0);
      const [first, second] = drain(input);
      const gap = second.timestamp - first.timestamp;
      assert.ok(gap >= 49 && gap < 49_000, `${gap} ms`);
    },
  );

  test("a full buffer keeps the newest edges and says how many it lost", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const inputs = chip.inputs(["D0", "D1"]);
    for (let count = 0; count < 1026; count++) rig.set(D0, count % 2 === 0);
    rig.set(D1, true);
    const edges = drain(inputs);
    assert.deepEqual(edges.map(({ lost }) => lost), [3, ...new Array(1023).fill(0)]);
    assert.deepEqual([edges[0].kind, edges[1023].line], ["falling", "D1"]);
    rig.set(D1, false);
    assert.equal(inputs.tryEdge()?.lost, 0);
  });

  test("a wait that times out has taken nothing, not even edges of the other kind", function* (s) {
    const { chip, play } = yield* setUp(s);
    const input = chip.input("BUTTON");
    assert.equal((yield* timeout(input.waitForEdge(), 5)).ok, false);
    play(BUTTON, 1);
    assert.equal((yield* timeout(input.waitForEdge("falling"), 5)).ok, false);
    assert.deepEqual(kinds(input), ["rising"]);
  });

  test("a wait for one kind passes over the other, and discardEdges forgets all", function* (s) {
    const { chip, play } = yield* setUp(s);
    const input = chip.input("BUTTON");
    play(BUTTON, 1, 0, 1);
    assert.equal((yield* input.waitForEdge("falling")).kind, "falling");
    play(BUTTON, 0);
    input.discardEdges();
    play(BUTTON, 1);
    assert.deepEqual(kinds(input), ["rising"]);
  });

  test("each edge goes to one of several waiters, and a cancelled one takes none", function* (s) {
    const { chip, play } = yield* setUp(s);
    const input = chip.input("BUTTON");
    const [cancelled, ...others] = [1, 2, 3].map(() => s.spawn(input.waitForEdge()));
    yield* sleep(5);
    play(BUTTON, 1, 0);
    cancelled.cancel();
    assert.deepEqual([(yield* others[0]).kind, (yield* others[1]).kind], ["rising", "falling"]);
  });

  test("a wait for a level ends at once if it is there, or else on a brief pulse", function* (s) {
    const { chip, play } = yield* setUp(s);
    const input = chip.input("BUTTON");
    yield* input.waitForLevel(false);
    play(BUTTON, 1, 0);
    assert.equal((yield* timeout(input.waitForLevel(true), 5)).ok, false, "an old pulse counted");
    const waiter = s.spawn(input.waitForLevel(true));
    yield* sleep(5);
    play(BUTTON, 1, 0);
    yield* waiter;
    assert.deepEqual(kinds(input), ["rising", "falling", "rising", "falling"]);
  });

  test("a wait for a level is woken though another task took the edge", function* (s) {
    const { chip, play } = yield* setUp(s);
    const input = chip.input("BUTTON");
    const waiter = s.spawn(input.waitForLevel(true));
    yield* sleep(5);
    play(BUTTON, 1);
    assert.deepEqual(kinds(input), ["rising"]);
    yield* waiter;
  });

  test("debouncing turns a bounce into one edge, and a spike into none", function* (s) {
    const { chip, play } = yield* setUp(s);
    const inputs = chip.inputs(["D0", "D1"], { debounce: DEBOUNCE });
    play(D1, 1, 0);
    play(D0, 1, 0, 1, 0, 1);
    const { kind, line } = yield* inputs.waitForEdge();
    assert.deepEqual([kind, line, inputs.read()], ["rising", "D0", [true, false]]);
    assert.equal((yield* select({ edge: inputs.waitForEdge(), quiet: sleep(50) })).key, "quiet");
  });

  test("closing the chip ends every wait and releases every line", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const input = chip.input("BUTTON");
    const led = chip.output("LED");
    const waiters = [input.waitForEdge(), input.waitForLevel(true)]
      .map((wait) => s.spawn(failure("closed", wait)));
    yield* yieldNow();
    yield* chip.close();
    for (const waiter of waiters) yield* waiter;
    for (const use of [() => input.read(), () => led.toggle(), () => chip.input(D0)]) {
      assert.throws(use, { kind: "closed" });
    }
    s.use(yield* rig.open()).inputs(["BUTTON", "LED"]);
  });

  test("an unplugged chip fails every wait and every call as disconnected", function* (s) {
    const { rig, chip } = yield* setUp(s);
    const input = chip.input("BUTTON");
    const led = chip.output("LED");
    const waiter = s.spawn(failure("disconnected", input.waitForEdge()));
    yield* sleep(5);
    rig.unplug();
    yield* waiter;
    for (const use of [() => input.read(), () => led.toggle(), () => chip.input(D0)]) {
      assert.throws(use, { kind: "disconnected", code: "ENODEV" });
    }
    yield* failure("not-found", rig.open());
  });
}
