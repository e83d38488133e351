import { type Fiber, SPAWNED } from "../runtime/fiber.ts";
import { Nested } from "../runtime/nested.ts";
import { dropWork, type Work } from "../task.ts";

/** A group with no body, and one child for each input, started in order. */
export abstract class Collector<T> extends Nested<T> {
  protected readonly children: Fiber[] = [];
  private readonly inputs: Iterable<Work<unknown>>;

  constructor(inputs: Iterable<Work<unknown>>) {
    super();
    this.inputs = inputs;
  }

  protected begin(): void {
    for (const work of this.inputs) this.children.push(this.spawn(work, SPAWNED));
    this.seal();
  }

  protected dropInputs(): void {
    // A lazy iterable has made nothing yet, and may never end.
    if (Array.isArray(this.inputs)) this.inputs.forEach(dropWork);
  }
}
