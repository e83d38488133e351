import { GraceError } from "../errors.ts";
import { isCancelPending } from "../runtime/generator.ts";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import type { AwaitableTask, Work } from "../task.ts";

/** When each cancelled generator first entered a shield instead of stopping. */
const firstShieldTimes = new WeakMap<TaskNode, number>();

const SHIELD: Supervisor = {
  isShield: true,
  begin(node): void {
    const { parent, env: { clock, grace } } = node;
    if (node.role === Role.Inline && isCancelPending(parent!)) {
      const since = firstShieldTimes.get(parent!) ?? clock.now();
      firstShieldTimes.set(parent!, since);
      if (clock.now() - since > grace) {
        node.drop();
        const wait = "one shield after another, with no yieldNow() between them";
        throw new GraceError(parent!.name, "running", [wait], grace);
      }
    }
    node.run(node.body);
  },
};

/**
 * Runs `work` to its end even if the caller is cancelled, for as long as the grace period allows.
 * Past that it is cancelled, and `GraceError` is reported.
 *
 * A shield is entered even when a cancel is waiting to land, because it may be cleanup.
 *
 * Cancel safety: the caller gets the value, and the cancel lands at its next wait that is not a
 * shield. So a loop of nothing but shields needs a `yieldNow()`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { shield, sleep, withTimeout } from "@pendant/task";
 *
 * async function save() {
 *   await sleep(20);
 *   return "saved";
 * }
 * assert.equal(await withTimeout(shield(save), 1), "saved"); // The timeout cannot cut it short.
 * ```
 */
export function shield<T>(work: Work<T>): AwaitableTask<T> {
  return new TaskNode(work, SHIELD);
}
