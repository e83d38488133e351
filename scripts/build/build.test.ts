import assert from "node:assert/strict";
import { test } from "node:test";
import { withLocalBindings } from "./local-bindings.ts";
import { Module, specialise } from "./specialise.ts";

const CORE = `
const FRESH = 0, HIDDEN = 7;
class Future {
  constructor() { this.state = FRESH; }
  pend(cx) { return [FRESH, cx]; }
  next() { return FRESH; }
  then() { return this.pend("awaiter"); }
}
class Secret { constructor() { this.secret = HIDDEN; } }
class Listed { constructor() { this.size = new Set([1]).size; } }
class Short { constructor() { this.fields = { FRESH }; } }
class Name { constructor() { this.name = "inner"; } }
class Other { constructor() { this.name = "exported"; } }
Object.assign(Future.prototype, { inlinePend: Future.prototype.pend });
export { Future, Secret, Listed, Short, Other as Name };
export default "default";`;

const core = new Module(CORE, () => undefined);
const urlOf = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
const coreUrl = urlOf(withLocalBindings(specialise(core, core)));
const load = (code) => import(urlOf(code.replaceAll("@pendant/futures", coreUrl)));

/** Checks that the rewritten `code` gives the same `result`, and gives the classes that changed. */
async function rewritten(code) {
  code = `import { Future, Secret } from "@pendant/futures";\n${code}`;
  const built = withLocalBindings(specialise(new Module(code, () => core), core));
  const [before, after] = await Promise.all([load(code), load(built)]);
  assert.equal(JSON.stringify(after.result), JSON.stringify(before.result));
  return {
    built,
    classes: [...built.matchAll(/inherit\$\(class (\w+)/g)].map((match) => match[1]),
  };
}

test("a class with its bases' constructors in its own is made and inherits as before", async () => {
  const { classes } = await rewritten(`
    class A extends Future {
      constructor(a, b) { super(); this.a = a; this.b = b ??= "none"; }
      static kind() { return "a"; }
      name() { return "a"; }
    }
    class B extends A {
      constructor(b, a) { const early = 1; super(b + early, a); this.own = [a, b]; }
      name() { return super.name() + "b"; }
    }
    export class C extends B {}
    const c = new C(1);
    export const result = [c, new B(2, 3), c instanceof Future, c.name(), C.kind(), C.name];`);
  assert.deepEqual(classes, ["A", "B", "C"]);
});

test("a class whose construction a copy would change is left alone", async () => {
  const { classes } = await rewritten(`
    const limit = 1;
    class Limited { constructor() { this.limit = limit; } }
    class Hides extends Limited { constructor(limit) { super(); this.own = limit; } }
    class Field { field = 1; }
    class OfField extends Field {}
    class Default { constructor(a = 2) { this.a = a; } }
    class OfDefault extends Default {}
    class Returns { constructor() { return { other: true }; } }
    class OfReturns extends Returns { constructor() { super(); this.more = 1; } }
    class Extra extends Future { constructor(log) { super(log.push(1)); this.log = log; } }
    class OfSecret extends Secret {}
    class OfError extends Error {}
    export const result = [new Hides(5), new OfField(), new OfDefault(), new OfReturns(),
      new Extra([]), new OfSecret(), new OfError("text").message];`);
  assert.deepEqual(classes, []);
});

const HARD_CASES = {
  "a base with a private method": `
    class Base { #one() { return 1; } one() { return this.#one(); } }
    class Sub extends Base {}
    export const result = new Sub().one();`,
  "a base that uses a global which this module hides": `
    import { Listed } from "@pendant/futures";
    class Set {}
    class Sub extends Listed {}
    export const result = new Sub();`,
  "a base with a shorthand property": `
    import { Short } from "@pendant/futures";
    class Sub extends Short {}
    export const result = new Sub();`,
  "a base that is exported under another class's name": `
    import { Name } from "@pendant/futures";
    class Sub extends Name {}
    export const result = new Sub();`,
  "a default import beside a named one": `
    import fallback, { Name } from "@pendant/futures";
    export const result = [fallback, new Name()];`,
};

for (const [title, code] of Object.entries(HARD_CASES)) {
  test(`${title} keeps its meaning`, async () => void await rewritten(code));
}

test("a variable that can change is not copied to another package", () => {
  const changing = new Module(CORE.replace("const FRESH", "let FRESH"), () => undefined);
  assert.throws(() => specialise(changing, changing), /FRESH/);
});

test("an override that asks for Future's method gets a copy, with that method's variables", async () => {
  const { built } = await rewritten(`
    const FRESH = "another";
    class Hot extends Future { pend(cx) { return this.inlinePend(cx); } }
    export const result = [new Hot().pend("cx"), FRESH];`);
  assert.doesNotMatch(built, /inlinePend/);
});

test("a future gets its own copy of each method that neither it nor a base overrides", async () => {
  const { built } = await rewritten(`
    class Plain extends Future {}
    class Own extends Future { pend() { return "own"; } }
    export class OfOwn extends Own {}
    export class Unrelated extends Secret {}
    export const futures = [new Plain(), new OfOwn()];
    export const result = futures.map((each) => [each.pend("cx"), each.next(), each.then()]);`);
  const { futures, Unrelated } = await load(built);
  const methods = (prototype) => Object.getOwnPropertyNames(prototype).slice(1).join();
  assert.deepEqual(
    [...futures.map(Object.getPrototypeOf), Unrelated.prototype].map(methods),
    ["pend,next,then", "next,then", ""],
  );
});

test("an export that can change stays live", async () => {
  const module = await load(
    withLocalBindings("let n = 0; const add = () => n++; export { n, add };"),
  );
  module.add();
  assert.equal(module.n, 1);
});
