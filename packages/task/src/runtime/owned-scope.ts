import { newTree, type TaskSettings, withSettings } from "./environment.ts";
import { combine } from "./failures.ts";
import { CLEANUP, type Fiber, runningFiber } from "./fiber.ts";
import { Group } from "./group.ts";
import { liveRoots, observers } from "./inspect.ts";
import { ScopeSupervisor } from "./scope-supervisor.ts";

/** Looks after `new Scope()`. It has no body and no parent: its owner ends it with `join`. */
export class OwnedScope extends ScopeSupervisor<never> {
  /** The failure, as a promise, so that the host reports it unless someone joins in time. */
  private unclaimed: Promise<never> | undefined = undefined;

  constructor(onError: ((error: unknown) => void) | undefined, settings: TaskSettings | undefined) {
    super(onError);
    this.group = new Group(this, withSettings(runningFiber()?.env ?? newTree(), settings));
    observers.onOwnedGroup?.(this.group);
  }

  begin(): void {}

  override spawning(): void {
    if (this.group.newest === undefined) liveRoots.add(this.group);
  }

  override childEnded(group: Group, child: Fiber): void {
    if (group.newest === undefined) liveRoots.delete(group);
    super.childEnded(group, child);
  }

  override joined(group: Group): void {
    if (group.hasCleanup) liveRoots.add(group);
  }

  pollJoin(joiner: Fiber | undefined): boolean {
    const { group } = this;
    if (isCleaningUpAfterStop(joiner)) group.requestStop();
    else group.seal();
    if (!group.isClosed) return false;
    this.unclaimed?.catch(() => {});
    if (group.errors !== undefined) throw group.errors[0];
    return true;
  }

  override closed(group: Group): void {
    liveRoots.delete(group);
    if (group.errors !== undefined) {
      group.errors = [combine(group.errors)];
      if (this.joiners.isEmpty) this.unclaimed = Promise.reject(group.errors[0]);
    }
    super.closed(group);
  }
}

/** Whether `fiber` is part of a cleanup entry of a scope that failed or was cancelled. */
function isCleaningUpAfterStop(fiber: Fiber | undefined): boolean {
  for (; fiber !== undefined; fiber = fiber.group?.parent) {
    if (fiber.role === CLEANUP) return fiber.group!.isStopping;
  }
  return false;
}
