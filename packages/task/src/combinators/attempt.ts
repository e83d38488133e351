import { bundle, type Result } from "@pendant/futures";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import type { AwaitableTask, Work } from "../task.ts";

const ATTEMPT: Supervisor = {
  closed(node): void {
    const { value } = node;
    if (node.hasValue) node.value = bundle({ ok: true, value }, [value]);
    else if (node.cancellation === undefined || !node.isCancelled) {
      node.value = { ok: false, error: node.error };
      node.failures = undefined;
    } else if (node.outermost.role <= Role.Service) {
      // It is the whole of a child that has been cancelled, and so takes that child's late errors.
      const failures = node.failures?.filter(({ isCleanup }) => isCleanup);
      node.failures = failures?.length ? failures : undefined;
    }
  },
};

const SHIELDED_ATTEMPT: Supervisor = { ...ATTEMPT, isShield: true };

/**
 * Gives the outcome of `work` as a value instead of throwing.
 *
 * Around a whole input of `race` or `any`, or a whole child of a scope, it also silences an error
 * that the work throws after it has been cancelled.
 *
 * Cancel safety: that of `work`. The caller's own cancel is never captured.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { attempt, sleep, TimeoutError, withTimeout } from "@pendant/task";
 *
 * const result = await attempt(withTimeout(sleep(60_000), 5));
 * assert.ok(!result.ok && result.error instanceof TimeoutError);
 * ```
 */
export function attempt<T>(work: Work<T>): AwaitableTask<Result<T>> {
  const isShielded = work instanceof TaskNode && work.role === Role.Unstarted &&
    work.supervisor?.isShield;
  return new TaskNode(work, isShielded ? SHIELDED_ATTEMPT : ATTEMPT);
}
