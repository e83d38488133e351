import assert from "node:assert/strict";
import { symlinkSync, unlinkSync } from "node:fs";
import process from "node:process";
import { describe, it } from "node:test";
import { timeout } from "@pendant/futures";
import { listGpioChips, openGpio } from "@pendant/hal";
import { gpioConformance } from "../conformance/gpio.ts";
import { inRealTime } from "../conformance/support.ts";
import { makeChip } from "./gpio-sim.ts";
import { countDescriptors } from "./guest.ts";

describe("the kernel's GPIO character device", () => {
  gpioConformance(inRealTime, (s, names) => s.use(makeChip("conformance", names)));

  it("finds a chip by label or line name wherever it is numbered, and once", async () => {
    using _first = makeChip("other", ["X"]);
    using header = makeChip("pinctrl-rp1", ["", "GPIO17"]);
    symlinkSync(header.path, "/dev/gpiochip40");
    using _link = { [Symbol.dispose]: () => unlinkSync("/dev/gpiochip40") };
    for (const which of ["pinctrl-rp1", { line: "GPIO17" }, header.path]) {
      await using chip = await openGpio(which);
      assert.deepEqual([chip.path, chip.label, chip.lineCount], [header.path, "pinctrl-rp1", 2]);
    }
    const listed = (await listGpioChips()).filter(({ label }) => label === "pinctrl-rp1");
    assert.deepEqual(listed, [{ path: header.path, label: "pinctrl-rp1", lineCount: 2 }]);
  });

  it("lists the chips when none fits, and will not guess between two", async () => {
    using _one = makeChip("expander", ["P0"]);
    using _two = makeChip("second", ["P0"]);
    await assert.rejects(async () => await openGpio("nope"), {
      kind: "not-found",
      message: /"expander".*"second"/,
    });
    await assert.rejects(async () => await openGpio({ line: "P0" }), { name: "UsageError" });
  });

  it("tells other programs which process holds a line", async () => {
    using rig = makeChip("held", ["A"]);
    await using chip = await rig.open();
    chip.input("A");
    assert.equal(chip.lines()[0].holder, `pendant:${process.pid}`);
  });

  it("streams edges to for await, and keeps the rest when the loop is left", async () => {
    using rig = makeChip("stream", ["A"]);
    await using chip = await rig.open();
    const input = chip.input("A");
    setTimeout(() => [true, false, true].forEach((level) => rig.set(0, level)));
    for await (const edge of input.edges()) if (edge.kind === "falling") break;
    assert.equal(input.tryEdge()?.kind, "rising");
  });

  it("leaves no descriptor after many rounds of open, wait, refusal and close", async () => {
    using rig = makeChip("rounds", ["A"]);
    for (let round = 0; round < 30; round++) {
      await using chip = await openGpio(round === 0 ? "rounds" : rig.path);
      await timeout(chip.input("A").waitForEdge(), 0);
      assert.throws(() => chip.output("A"), { kind: "busy" });
      assert.equal(countDescriptors(/gpio/), 2);
    }
    assert.equal(countDescriptors(/gpio/), 0);
  });
});
