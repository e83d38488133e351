import { bundle, type Result } from "@pendant/futures";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import type { AwaitableTask, Work } from "../task.ts";

const ATTEMPT: Supervisor = {
  closed(node): void {
    const { value, failures, role } = node;
    if (node.hasValue) return void (node.value = bundle({ ok: true, value }, [value]));
    if (node.cancellation !== undefined && node.isCancelled) {
      const ofCleanup = failures?.filter(({ isCleanup }) => isCleanup) ?? [];
      // A combinator that has cancelled this input has no use for its result.
      const isUnwanted = node.outermost.role <= Role.Service;
      if (isUnwanted) node.failures = ofCleanup.length > 0 ? ofCleanup : undefined;
      // A function that waits for it is given the failure, and its cancel at its next wait.
      const hasReceiver = role === Role.Awaited || role === Role.Inline && node.parent!.isGenerator;
      if (!hasReceiver || failures === undefined || ofCleanup.length > 0) return;
    }
    node.value = { ok: false, error: node.error };
    node.failures = undefined;
    node.wasCutShort = false;
  },
};

const SHIELDED_ATTEMPT: Supervisor = { ...ATTEMPT, isShield: true };

/**
 * Gives the outcome of `work` as a value instead of throwing.
 * Cancel safety: that of `work`. The caller's own cancel is never captured.
 * @example
 * ```ts
 * import { attempt, never, run, withTimeout } from "@pendant/task";
 * const { ok } = await run(attempt(withTimeout(never, 1))); // false
 * ```
 */
export function attempt<T>(work: Work<T>): AwaitableTask<Result<T>> {
  const isShielded = work instanceof TaskNode && work.role === Role.Unstarted &&
    work.supervisor?.isShield;
  return new TaskNode(work, isShielded ? SHIELDED_ATTEMPT : ATTEMPT);
}
