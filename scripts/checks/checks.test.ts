// Shows that the project's own checks fail when they should.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, globSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { LAYERS } from "../workspace.ts";
import { plant } from "./plant.ts";
import { userEntryPoints } from "./user-entries.ts";

/** Runs a check that must fail, and gives what `pattern` captures in its output. */
function findings(pattern, [command, ...args], cwd = ".") {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, encoding: "utf8" });
  assert.equal(status, 1, stdout + stderr);
  return [...(stdout + stderr).matchAll(pattern)].map((match) => match[1]).sort();
}

test("the layering check refuses upward, private and undeclared imports, and no others", () => {
  using folder = plant({
    "packages/sync/src/a.ts": [
      'import { Future } from "@pendant/futures";',
      'import { discard } from "@pendant/futures/driver";',
      'import type { Task } from "@pendant/task";',
      'export * from "../../futures/src/waker.ts";',
      'await import("effect");',
      '// import "@pendant/hal";',
    ],
    "packages/task/src/a.ts": ['import { RunQueue } from "@pendant/futures/driver";'],
    "apps/demo/src/b.ts": [
      'import "@pendant/hal";',
      'import "@pendant/task/src/runtime/fiber.ts";',
    ],
    "examples/c.ts": ['import {\n  run,\n} from "../packages/task/src/mod.ts";'],
  });
  for (const file of globSync("packages/*/{package,deno}.json")) {
    cpSync(file, join(folder.path, file));
  }
  const command = ["node", resolve("scripts/checks/layering.ts")];
  assert.deepEqual(findings(/may not import "(.*)"/g, command, folder.path), [
    "../../futures/src/waker.ts",
    "../packages/task/src/mod.ts",
    "@pendant/futures/driver",
    "@pendant/task",
    "@pendant/task/src/runtime/fiber.ts",
    "effect",
  ]);
});

test("the layering check finds a cycle of folders, but not one that only types close", () => {
  using folder = plant({
    "packages/task/src/a/one.ts": ['import { b } from "../b/two.ts";', 'import "../d/four.ts";'],
    "packages/task/src/b/two.ts": ['export * from "../c/deep/three.ts";'],
    "packages/task/src/c/deep/three.ts": ['import { type A, a } from "../../a/other.ts";'],
    "packages/task/src/d/four.ts": [
      'import type { A } from "../a/one.ts";',
      'import {\n  type B,\n  type C,\n} from "../b/two.ts";',
      'import "./five.ts";',
    ],
  });
  for (const file of globSync("packages/*/{package,deno}.json")) {
    cpSync(file, join(folder.path, file));
  }
  const command = ["node", resolve("scripts/checks/layering.ts")];
  assert.deepEqual(findings(/(\w+)\.ts imports/g, command, folder.path), ["one", "three", "two"]);
});

test("the linter finds a forgotten yield* on a task, a scope and a future, but not a spawn", () => {
  using folder = plant({
    "forgetful.ts": [
      'import { scope, sleep, type Task } from "@pendant/task";',
      "function* work(): Task<void> { yield* sleep(1); }",
      "export const program = scope(function* (s) {",
      "  work();",
      "  scope(work);",
      "  sleep(1);",
      "  s.spawn(work());",
      "  s.background(work());",
      "  yield* work();",
      "});",
    ],
  });
  const command = ["oxlint", "--no-ignore", "--format=unix", `${folder.path}/forgetful.ts`];
  assert.deepEqual(findings(/forgetful\.ts:(\d+):.*no-floating/g, command), ["4", "5", "6"]);
});

test("the comment check finds a bare export and a bare member, but not a private one", () => {
  using folder = plant({
    "mod.ts": [
      "/** A module.\n * @module */",
      "/** A class. */",
      "export class Thing { private hidden = 1; open = 2; }",
      "export function bare(): void {}",
    ],
  });
  const command = ["node", "scripts/checks/doc-comments.ts", `${folder.path}/mod.ts`];
  assert.deepEqual(findings(/: (.*) has no doc/g, command), ["Thing.open", "bare"]);
});

test("the snippet check finds a block that throws, and a type error in one that is not run", () => {
  using folder = plant({
    "page.md": [
      "```ts\nthrow new Error();\n```",
      "```ts no-run\nconst count: number = '';\nthrow new Error();\n```",
      "```ts\n// shared.ts\nexport const one = 1;\n```",
      "```ts\nimport { one } from './shared.ts';\nconsole.log(one);\n```",
    ],
  });
  const command = ["node", "scripts/checks/snippets.ts", `${folder.path}/page.md`];
  assert.deepEqual(findings(/(The type check|page\.md:.*) failed:/g, command), [
    "The type check",
    "page.md:1 on bun",
    "page.md:1 on deno",
    "page.md:1 on node",
  ]);
});

test("the linter finds a wait that is used as a condition, and runs the plugin", () => {
  using folder = plant({
    "unsafe.ts": [
      'import { Mutex } from "@pendant/sync";',
      'import { scope, sleep, withTimeout } from "@pendant/task";',
      "const mutex = new Mutex();",
      "if (mutex.lock()) console.log();",
      "if (!withTimeout(sleep(1), 1)) console.log();",
      "if (mutex.tryLock() || await mutex.lock()) console.log();",
      "await Promise.race([sleep(1)]);",
      "export const program = scope(function* (s) {",
      "  s.defer(() => sleep(1));",
      "  s.defer(async () => await sleep(1));",
      "  s.spawn(function* () { yield* sleep(1); });",
      "  yield* sleep(1);",
      "});",
    ],
  });
  const command = ["oxlint", "--no-ignore", "--format=unix", `${folder.path}/unsafe.ts`];
  assert.deepEqual(findings(/unsafe\.ts:(\d+):.*no-misused/g, command), ["4", "5"]);
  assert.deepEqual(findings(/unsafe\.ts:(\d+):.*no-promise-race/g, command), ["7"]);
});

test("a promise given as work, or a task given as a promise, is told the remedy", () => {
  using folder = plant({
    "slips.ts": [
      'import { all, race, withTimeout } from "@pendant/task";',
      "declare function f(): Promise<Response>;",
      "all([f()]);",
      "race([f()]);",
      "withTimeout(f(), 1);",
      "export const handler = (): Response | Promise<Response> => withTimeout(f, 1);",
    ],
  });
  const command = ["deno", "check", "-q", `${folder.path}/slips.ts`];
  const remedies = findings(
    /(?:Type|Argument of type) '.*?(pass a function|run\(task\))/g,
    command,
  );
  assert.deepEqual(remedies, [...Array(3).fill("pass a function"), "run(task)"]);
});

test("the snippet check runs the lint plugin", () => {
  using folder = plant({
    "page.md": [
      "```ts no-run",
      'import { sleep } from "@pendant/task";',
      "await Promise.race([sleep(1)]);",
      "```",
    ],
  });
  const command = ["node", "scripts/checks/snippets.ts", `${folder.path}/page.md`];
  assert.deepEqual(findings(/\.ts:(\d+):.*no-promise-race/g, command), ["3"]);
});

test("the snippet check takes the blocks under @example, and no others", () => {
  using folder = plant({
    "a.ts": [
      "/**\n * @example Throws\n * ```ts\n * throw new Error();\n * ```\n */",
      "/**\n * @example\n * ```ts no-run\n * const n: number = '';\n * throw n;\n * ```\n */",
      "/**\n * Not an example.\n * ```ts\n * throw new Error();\n * ```\n */",
      "  /**\n   * @example\n   * ```ts\n   * function* one() {\n   *   yield* [1];\n   * }",
      "   * ```\n   * @remarks\n   * ```ts\n   * throw new Error();\n   * ```\n   */",
    ],
  });
  const command = ["node", "scripts/checks/snippets.ts", `${folder.path}/a.ts`];
  assert.deepEqual(findings(/(The type check|a\.ts:.*(?= failed:)|Checked \d+)/g, command), [
    "Checked 3",
    "The type check",
    "a.ts:3 on bun",
    "a.ts:3 on deno",
    "a.ts:3 on node",
  ]);
});

/** A doc comment whose example has these lines. */
function example(flag, ...lines) {
  return ["/**", "@example", "```ts" + flag, ...lines, "```"].join("\n * ") + "\n */";
}

/** A workspace whose futures package has `files`, and whose other packages are empty. */
function plantFutures(files) {
  const exports = { ".": "./mod.ts", "./internal": "./internal.ts", "./driver": "./driver.ts" };
  return plant({
    ...Object.fromEntries(LAYERS.map((layer) => [
      `packages/${layer}/deno.json`,
      [JSON.stringify({ name: `@pendant/${layer}`, exports: layer === "futures" ? exports : {} })],
    ])),
    "packages/futures/internal.ts": ["export function forSiblings(): void {}"],
    "packages/futures/driver.ts": ["export function forExecutors(): void {}"],
    ...Object.fromEntries(
      Object.entries(files).map(([name, lines]) => [`packages/futures/${name}`, lines]),
    ),
  });
}

const EXAMPLES = ["node", resolve("scripts/checks/examples.ts")];

test("the example check wants an example that is the export's own, uses it and asserts", () => {
  using folder = plantFutures({
    "mod.ts": [
      example("", 'import { borrowed, shown } from "x";', "assert.ok(shown(borrowed()));"),
      "export function shown(): void;",
      "export function shown(count: number): void;",
      "export function shown(): void {}",
      "export function borrowed(): void {}",
      "/** @example In words alone. */",
      "export function told(): void {}",
      example("", 'import { idle } from "x";', 'assert.ok(a.idle("idle"), idler); // idle()'),
      "export function idle(): void {}",
      example("", 'import assert from "node:assert";', "silent(); // assert.ok(true)"),
      "export function silent(): void {}",
      example(" no-run", "// Not run: it needs a bus.", "excused();"),
      "export function excused(): void {}",
      example(" no-run", "assert.ok(unexcused());"),
      "export function unexcused(): void {}",
      "export const arrow: () => void = () => {};",
      "export class Thing {}",
      "export class ThingError extends RangeError {}",
      "export const LIMIT: number = 1;",
    ],
  });
  assert.deepEqual(findings(/mod\.ts: (.*)/g, [...EXAMPLES, "packages"], folder.path), [
    "Thing has no @example with a ts block.",
    "ThingError has no @example with a ts block.",
    "arrow has no @example with a ts block.",
    "borrowed has no @example with a ts block.",
    "idle has an example that does not use it.",
    "silent has an example that asserts nothing.",
    "told has no @example with a ts block.",
    'unexcused has an example that lacks a line "// Not run: <reason>".',
  ]);
});

test("the example check looks at the given paths, and only at what users import", () => {
  using folder = plantFutures({
    "mod.ts": ['export * from "./a.ts";', 'export * from "./ab/b.ts";', 'export * from "./c.ts";'],
    "a.ts": ["export function a(): void {}"],
    "ab/b.ts": ["export function b(): void {}"],
    "c.ts": [example("", "assert.ok(c());"), "export function c(): void {}"],
  });
  const bare = (path) => findings(/(\w+) has no/g, [...EXAMPLES, path], folder.path);
  assert.deepEqual(bare("packages"), ["a", "b"]);
  assert.deepEqual(bare("packages/futures/a.ts"), ["a"]);
  assert.deepEqual(bare("packages/futures/ab/"), ["b"]);
  assert.deepEqual(bare("packages/misspelt"), []);
  const passing = spawnSync("node", [EXAMPLES[1], "packages/futures/c.ts"], { cwd: folder.path });
  assert.equal(passing.status, 0);
});

test("the example check finds an internal import, and a published @internal member", () => {
  using folder = plantFutures({
    "mod.ts": [
      example("", 'import { Queue } from "@pendant/futures/internal";', "assert.ok(a(Queue));"),
      "export function a(): void {}",
    ],
    "mod.d.ts": ["export declare class Thing {", "  /** @internal */", "  state: number;", "}"],
  });
  const command = [...EXAMPLES, "packages/futures/mod.ts", "packages/futures/mod.d.ts"];
  assert.deepEqual(findings(/([\w.:]+) (?:imports an entry|publishes)/g, command, folder.path), [
    "mod.d.ts:2",
    "mod.ts:4",
  ]);
});

test("the reference check finds a missing entry, a broken link, a path and an internal member", () => {
  const others = userEntryPoints().filter(({ specifier }) => specifier !== "@pendant/task");
  using folder = plant({
    ...Object.fromEntries(others.map(({ specifier }) => [`${specifier}/~/a.html`, []])),
    "index.html": [
      '<a href=".&#x2F;@pendant&#x2F;sync&#x2F;~&#x2F;a.html#top"></a><a href="gone.html"></a>',
      `<a href="file://${resolve("a.ts")}">For the queue alone. @internal</a>`,
    ],
  });
  const command = ["node", "scripts/checks/reference.ts", folder.path];
  assert.deepEqual(findings(/^((?:The|index).*)/gm, command), [
    "The reference lacks the exports of @pendant/task.",
    "index.html has a broken link to gone.html.",
    "index.html shows a local path.",
    "index.html shows an internal member.",
  ]);
});
