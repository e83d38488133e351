import { type Context, Future, FutureCore, PENDING, type Poll } from "@pendant/futures";
import { Fiber, runningFiber } from "./fiber.ts";
import type { ScopeSupervisor } from "./scope-supervisor.ts";

/** The future of `Scope.join`. */
export class ScopeJoin extends Future<void> {
  private readonly supervisor: ScopeSupervisor<unknown>;
  private readonly core = new FutureCore(undefined);

  constructor(supervisor: ScopeSupervisor<unknown>) {
    super();
    this.supervisor = supervisor;
    supervisor.joinMade(runningFiber());
  }

  protected poll(cx: Context): Poll<void> {
    this.core.reset();
    if (this.supervisor.pollJoin(cx instanceof Fiber ? cx : undefined)) return;
    this.supervisor.joiners.push(this.core);
    this.core.store(cx, "the children of a scope");
    return PENDING;
  }

  protected override abandon(): void {
    this.core.reset();
    this.supervisor.joinAbandoned();
  }
}
