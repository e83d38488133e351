import { GraceError } from "../errors.ts";
import type { Fiber } from "../runtime/fiber.ts";
import type { Group } from "../runtime/group.ts";
import { overdue } from "../runtime/inspect.ts";
import type { NestedGroup } from "../runtime/nested.ts";
import type { Task, Work } from "../task.ts";
import { Enclosure } from "./enclosure.ts";

/** When each cancelled task first entered a shield instead of stopping. */
const firstDefiance = new WeakMap<Fiber, number>();

class Shield<T> extends Enclosure<T> {
  // It may be cleanup in a `finally`, which must run.
  override defiesCancel(): boolean {
    return true;
  }

  override begin(group: NestedGroup): void {
    const parent = group.parent!;
    if (parent.isCancelPending) {
      const { clock, grace } = group.env;
      const since = firstDefiance.get(parent) ?? clock.now();
      firstDefiance.set(parent, since);
      if (clock.now() - since > grace) {
        this.dropInputs();
        const wait = "one shield after another, with no yieldNow() between them";
        throw new GraceError(parent.name, "running", [wait], grace);
      }
      this.stopRequested(group);
    }
    super.begin(group);
  }

  override graceEnded(group: Group): void {
    group.force();
  }

  override stopRequested(group: Group): void {
    if (group.isClosed) return;
    group.startGrace(() => group.fail(overdue(group.body!, "shielded")));
  }
}

/**
 * Runs `work` to its end even if the caller is cancelled, for as long as the grace period allows.
 * Past that it is cancelled, and `GraceError` is reported.
 *
 * Cancel safety: the caller gets the value, and the cancel lands at its next wait that is not a
 * shield. So a loop of nothing but shields needs a `yieldNow()`.
 */
export function shield<T>(work: Work<T>): Task<T> {
  return new Shield(work);
}
