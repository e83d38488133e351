import { type Context, Future, FutureCore, PENDING, type Poll } from "@pendant/futures";
import { Fiber } from "./fiber.ts";
import type { ScopeGroup } from "./scope-group.ts";

/** The future of `Scope.join`. */
export class ScopeJoin extends Future<void> {
  private readonly group: ScopeGroup<unknown>;
  private readonly core = new FutureCore(undefined);

  constructor(group: ScopeGroup<unknown>) {
    super();
    this.group = group;
  }

  protected poll(cx: Context): Poll<void> {
    this.core.reset();
    if (this.group.pollJoin(cx instanceof Fiber ? cx : undefined)) return;
    this.group.joiners.push(this.core);
    this.core.store(cx, "the children of a scope");
    return PENDING;
  }

  protected override abandon(): void {
    this.core.reset();
  }
}
