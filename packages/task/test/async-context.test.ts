import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { all, currentSignal, run, scope } from "@pendant/task";
import fc from "fast-check";

const storage = fc.nat(1);
const step = fc.oneof(
  fc.record({ kind: fc.constant("run"), storage, value: fc.nat() }),
  fc.record({ kind: fc.constant("exit"), storage }),
  fc.record({ kind: fc.constantFrom("child", "scope", "tree", "await", "snapshot") }),
);

test("a task and the user's storages keep their values, however they nest", async () => {
  const property = fc.asyncProperty(fc.array(step), async (steps) => {
    const storages = [new AsyncLocalStorage(), new AsyncLocalStorage()];

    async function enter([step, ...rest], values, signal) {
      const check = () => {
        assert.deepEqual(storages.map((each) => each.getStore()), values);
        assert.equal(currentSignal(), signal);
      };
      const inside = (value) => () => enter(rest, values.with(step.storage, value), signal);
      const same = () => enter(rest, values, signal);
      const asTask = () => {
        assert.notEqual(currentSignal(), signal);
        return enter(rest, values, currentSignal());
      };
      const kinds = {
        run: () => storages[step.storage].run(step.value, inside(step.value)),
        exit: () => storages[step.storage].run(undefined, inside(undefined)),
        child: () => all([asTask]),
        scope: () => scope(asTask),
        tree: () => run(asTask),
        await: () => Promise.resolve().then(same),
        snapshot: () => AsyncLocalStorage.snapshot()(same),
      };
      check();
      if (step !== undefined) await kinds[step.kind]();
      check();
    }

    await run(() => enter(steps, [undefined, undefined], currentSignal()));
    for (const each of storages) each.disable();
  });
  await fc.assert(property, { seed: 1 });
});

test("a task keeps its place when a storage is entered or disabled inside it", async () => {
  await run(async () => {
    const [storage, signal] = [new AsyncLocalStorage(), currentSignal()];
    storage.disable();
    await null;
    assert.equal(currentSignal(), signal);
    storage.enterWith("entered");
    await null;
    assert.equal(storage.getStore(), "entered");
    storage.disable();
    await null;
    assert.equal(currentSignal(), signal);
  });
});
