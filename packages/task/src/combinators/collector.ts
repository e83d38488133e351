import { bundle } from "@pendant/futures/driver";
import { Fiber, SPAWNED } from "../runtime/fiber.ts";
import type { Group } from "../runtime/group.ts";
import { Nested } from "../runtime/nested.ts";
import { dropWork, type Work } from "../task.ts";

/** A group with no body, and one child for each input, started in order. */
export abstract class Collector<T> extends Nested<T> {
  declare protected readonly children: Fiber[];
  /** Children whose value stays in a handle, or goes to other waiters too. */
  declare private borrowers: Set<Fiber> | undefined;
  declare private readonly inputs: Iterable<Work<unknown>>;

  constructor(inputs: Iterable<Work<unknown>>) {
    super();
    this.children = [];
    this.borrowers = undefined;
    this.inputs = inputs;
  }

  begin(group: Group): void {
    for (const work of this.inputs) {
      const child = group.spawn(work, SPAWNED);
      this.children.push(child);
      if (sharesValue(work)) (this.borrowers ??= new Set()).add(child);
    }
    group.seal();
  }

  protected owns(child: Fiber): boolean {
    return this.borrowers?.has(child) !== true;
  }

  /** Marks results, one for each child, to be disposed with the whole. */
  protected bundled<R>(results: R[]): R[] {
    return bundle(results, this.borrowers && ((i) => !this.owns(this.children[i])));
  }

  override dropInputs(): void {
    // A lazy iterable has made nothing yet, and may never end.
    if (Array.isArray(this.inputs)) this.inputs.forEach(dropWork);
  }
}

function sharesValue(work: Work<unknown>): boolean {
  return work instanceof Fiber || (work as { sharesValue?: boolean })?.sharesValue === true;
}
