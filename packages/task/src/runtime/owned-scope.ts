import { type Future, FutureCore } from "@pendant/futures";
import { newTree, type TaskSettings, withSettings } from "./environment.ts";
import { combine } from "./failures.ts";
import { CLEANUP, type Fiber, runningFiber } from "./fiber.ts";
import { Group } from "./group.ts";
import { liveRoots } from "./inspect.ts";
import { observers } from "./observers.ts";
import { type FailedTask, ScopeSupervisor } from "./scope-supervisor.ts";

/** Looks after `new Scope()`. It has no body and no parent: its owner ends it with `join`. */
export class OwnedScope extends ScopeSupervisor<never> {
  /** Its place in `liveRoots`. */
  readonly entry: FutureCore<Group>;
  /** The failure, as a promise, so that the host reports it unless someone joins in time. */
  private unclaimed: Promise<never> | undefined = undefined;
  private isReported = false;
  private joinCount = 0;
  private readonly dependentSets: Set<Group>[] = [];
  /** The scope that was given it with `use`. */
  private owner: Group | undefined = undefined;

  constructor(
    onError: ((error: unknown, task: FailedTask) => void) | undefined,
    settings: TaskSettings | undefined,
  ) {
    super(onError);
    this.group = new Group(this, withSettings(runningFiber()?.env ?? newTree(), settings));
    this.entry = new FutureCore(this.group);
    observers.onOwnedGroup?.(this.group);
  }

  begin(): void {}

  /** From now on a failure ends `owner` too, which reports it. */
  setOwner(owner: Group): void {
    this.owner = owner;
    this.unclaimed?.catch(() => {});
    this.group.errors?.forEach((error) => owner.fail(error));
  }

  override failed(error: unknown): void {
    // Once the owner is cleaning up, its `join` is about to throw the failure.
    if (this.owner?.acceptsChildren) this.owner.fail(error);
  }

  override addedTo(dependents: Set<Group>): void {
    this.dependentSets.push(dependents);
  }

  override spawning(): void {
    this.markLive();
  }

  override childEnded(group: Group, child: Fiber): void {
    this.forgetIfIdle();
    super.childEnded(group, child);
  }

  override serviceEnded(group: Group, service: Fiber): void {
    if (group.acceptsChildren) this.forgetIfIdle();
    super.serviceEnded(group, service);
  }

  override joined(group: Group): void {
    if (group.hasCleanup) this.markLive();
  }

  // An async disposer calls `join` in its cleanup entry, but `await` polls it from outside.
  override join(): Future<void> {
    this.joinCount++;
    this.followCleanupOf(runningFiber());
    return super.join();
  }

  pollJoin(joiner: Fiber | undefined): boolean {
    const { group } = this;
    this.followCleanupOf(joiner);
    group.seal();
    if (!group.isClosed) return false;
    if (group.errors === undefined) return true;
    this.isReported = true;
    this.unclaimed?.catch(() => {});
    throw group.errors[0];
  }

  override joinAbandoned(): void {
    if (--this.joinCount === 0) this.group.unseal();
    this.reportIfUnclaimed();
  }

  override closed(group: Group): void {
    for (const dependents of this.dependentSets.splice(0)) dependents.delete(group);
    this.entry.unlist();
    if (group.errors !== undefined) group.errors = [combine(group.errors)];
    this.reportIfUnclaimed();
    super.closed(group);
  }

  private markLive(): void {
    if (this.entry.list === undefined) liveRoots.push(this.entry);
  }

  private forgetIfIdle(): void {
    const { newest, services } = this.group;
    if (newest === undefined && !services?.size) this.entry.unlist();
  }

  private reportIfUnclaimed(): void {
    const { errors, isClosed } = this.group;
    if (!isClosed || errors === undefined || this.joinCount > 0 || this.isReported) return;
    if (this.owner?.isClosed === false) return;
    this.isReported = true;
    this.unclaimed = Promise.reject(errors[0]);
  }

  /** If `fiber` is part of another scope's cleanup, this scope stops when that one does. */
  private followCleanupOf(fiber: Fiber | undefined): void {
    while (fiber !== undefined && fiber.role !== CLEANUP) fiber = fiber.group?.parent;
    fiber?.group?.addDependent(this.group);
  }
}
