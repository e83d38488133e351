import type { Work } from "../task.ts";
import { type Environment, newTree, type TaskSettings, withSettings } from "./environment.ts";
import { combine } from "./failures.ts";
import { CLEANUP, type Fiber, type Role, runningFiber } from "./fiber.ts";
import { liveRoots, observers } from "./inspect.ts";
import { ScopeGroup } from "./scope-group.ts";

/** The group of `new Scope()`. It has no body and no parent: its owner ends it with `join`. */
export class OwnedGroup extends ScopeGroup<never> {
  /** The failure, as a promise, so that the host reports it unless someone joins in time. */
  private unclaimed: Promise<never> | undefined = undefined;

  constructor(onError: ((error: unknown) => void) | undefined, settings: TaskSettings | undefined) {
    super(onError);
    this.env = withSettings(runningFiber()?.env ?? newTree(), settings);
    observers.onOwnedGroup?.(this);
  }

  override spawn<T>(work: Work<T>, role: Role, name?: string, env?: Environment): Fiber<T> {
    liveRoots.add(this);
    return super.spawn(work, role, name, env);
  }

  override memberEnded(member: Fiber): void {
    super.memberEnded(member);
    if (this.newest === undefined && this.body === undefined) liveRoots.delete(this);
  }

  pollJoin(joiner: Fiber | undefined): boolean {
    if (isCleaningUpAfterStop(joiner)) this.requestStop();
    else this.seal();
    if (!this.isClosed) return false;
    this.unclaimed?.catch(() => {});
    if (this.errors !== undefined) throw this.errors[0];
    return true;
  }

  protected override closed(): void {
    if (this.errors !== undefined) {
      this.errors = [combine(this.errors)];
      if (this.joiners.isEmpty) this.unclaimed = Promise.reject(this.errors[0]);
    }
    super.closed();
  }

  protected begin(): void {}

  protected dropInputs(): void {}
}

/** Whether `fiber` is part of a cleanup entry of a scope that failed or was cancelled. */
function isCleaningUpAfterStop(fiber: Fiber | undefined): boolean {
  for (; fiber !== undefined; fiber = fiber.group?.parent) {
    if (fiber.role === CLEANUP) return fiber.group!.isStopping;
  }
  return false;
}
