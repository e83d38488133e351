/**
 * A lint plugin for oxlint, ESLint and `deno lint`, which finds the forms that a cancel or a
 * timeout makes unsafe.
 * @module
 */
import { noPromiseAll } from "./no-promise-all.ts";
import { noPromiseRace } from "./no-promise-race.ts";
import { noSwallowedCancel } from "./no-swallowed-cancel.ts";
import { noUnshieldedFinally } from "./no-unshielded-finally.ts";
import type { Rule } from "./rule.ts";

/** The plugin. `deno lint` reads `name`, and the other two read `meta`. */
const plugin: { name: string; meta: { name: string }; rules: Record<string, Rule> } = {
  name: "pendant",
  meta: { name: "pendant" },
  rules: {
    "no-promise-all": noPromiseAll,
    "no-promise-race": noPromiseRace,
    "no-swallowed-cancel": noSwallowedCancel,
    "no-unshielded-finally": noUnshieldedFinally,
  },
};

export default plugin;
