import { deepEqual, equal, match } from "node:assert/strict";
import { test } from "node:test";
import { bindingTable } from "../src/report/binding.ts";
import { compare, medianOf, worstOf } from "../src/report/compare.ts";
import { floorTable } from "../src/report/floors.ts";
import { lossTable, winTable } from "../src/report/headline.ts";
import { targetTable } from "../src/report/targets.ts";
import { wholeSummary, wholeTable } from "../src/report/whole.ts";
import { bestLibrary, linesOf } from "../src/results.ts";

function lines(name, costs, more = {}) {
  const samples = Object.entries(costs).map(([contender, cost]) => [
    contender,
    [{ figures: typeof cost === "number" ? { "": cost } : cost, deviation: 0 }],
  ]);
  return linesOf({ name, contenders: {}, ...more }, { node: Object.fromEntries(samples) });
}

const ratios = (all) => compare(all, "yield*", bestLibrary).map(({ ratio }) => ratio);

test("a workload counts once in the median, and any of its rows can be the worst", () => {
  const sizes = [9, 9, 9, 0.5].flatMap((peer, i) =>
    lines(`size ${i}`, { "yield*": 1, peer }, { workload: "sizes" })
  );
  const others = [2, 3].flatMap((peer) => lines(`other ${peer}`, { "yield*": 1, peer }));
  const found = compare([...sizes, ...others], "yield*", bestLibrary);
  equal(medianOf(found), 3);
  equal(worstOf(found).line.name, "size 3");
});

test("Effect, Effection and the floors are never the best library", () => {
  const apart = { "yield*": 1, Effect: 1, Effection: 1, bare: 1, thenable: 1, generators: 1 };
  deepEqual(ratios([...lines("a", apart), ...lines("b", { ...apart, slow: 8, fast: 4 })]), [4]);
});

test("further metrics and footprints count in no median, but are listed if they lose", () => {
  const metrics = { rate: { better: "higher" }, CPU: { better: "lower" } };
  const all = [
    ...lines("echo", { "yield*": { rate: 6, CPU: 4 }, peer: { rate: 2, CPU: 1 } }, { metrics }),
    ...lines("memory", { "yield*": 2, peer: 1 }, { footprint: true }),
  ];
  deepEqual(ratios(all), [3]);
  deepEqual(lossTable(all).match(/echo: \w+|memory/g), ["echo: CPU", "memory"]);
});

test("a near miss is a miss, and is not rounded up", () => {
  const verdict = (peer) => targetTable(lines("a", { "yield*": 1, peer }));
  match(verdict(1.99), /2.0× +\| 1.9× \*\*missed/);
  match(verdict(2), /2.0× +\| 2.0× met/);
});

function whole(pace, CPU, memory = 1) {
  const metrics = { CPU: { unit: "µs", better: "lower" }, memory: { unit: "MB", better: "lower" } };
  const costs = { await: { CPU, memory }, peer: { CPU: 12, memory: 2 } };
  return lines(`whole: HTTP fan-out, ${pace}`, costs, { metrics, footprint: true });
}

test("a target over both paces is judged by the worse", () => {
  match(targetTable([...whole("paced", 3), ...whole("flat out", 8)]), /HTTP.* 1.5× \*\*missed/);
});

test("a whole program's summary has each ratio in its column, and marks a loss", () => {
  const all = [...whole("paced", 3, 4), ...whole("flat out", 8)];
  deepEqual(
    wholeSummary(all).split("\n").at(-1).split("|").map((cell) => cell.trim()).slice(1, -1),
    ["HTTP fan-out", "peer", "4.0×", "1.5×", "–", "**0.50×**", "–"],
  );
  match(wholeTable(all), /paced: memory \(MB\) +\| 4 against 2: \*\*0.50×/);
});

test("a workload is a win only if it wins on every runtime", () => {
  const on = (runtime, name, peer) => ({ ...lines(name, { await: 2, peer })[0], runtime });
  const all = [
    on("node", "both", 4),
    on("bun", "both", 6),
    on("node", "one", 9),
    on("bun", "one", 1),
  ];
  deepEqual(winTable(all).match(/both|one|[\d.]+×/g), ["both", "3.0×", "2.0×"]);
});

test("a floor is shown against the best peer, beside the form that it bounds", () => {
  const costs = { "yield*": 4, await: 16, generators: 2, thenable: 10, slow: 20, Effect: 8 };
  const shown = floorTable(lines("channel ping-pong", costs));
  match(shown, /thenable +\| `await` +\| 0.80× \/ 0.50×/);
  match(shown, /generators +\| `yield\*` +\| 4.0× \/ 2.0×/);
});

test("the binding's table has every metric of its rows, each the right way up", () => {
  const metrics = { rate: { better: "higher" }, CPU: { better: "lower" } };
  const costs = { await: { rate: 6, CPU: 4 }, serialport: { rate: 2, CPU: 2 } };
  const table = bindingTable([
    ...lines("serialport's binding: echo", costs, { metrics }),
    ...lines("serial echo", costs, { metrics }),
  ]);
  deepEqual(table.match(/echo: \w+|[\d.]+×/g), ["echo: rate", "3.0×", "echo: CPU", "0.50×"]);
});
