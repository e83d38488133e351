import { pace } from "@pendant/futures/driver";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { dropWork, type Work } from "../task.ts";

/** The host's turn never comes between the starts of this many inputs, so their order is fixed. */
const START_TOGETHER = 16;

/** Looks after a task with no work of its own, and one child for each input. */
export abstract class Group implements Supervisor {
  declare readonly node: TaskNode<never>;
  declare protected readonly children: TaskNode[];
  declare private readonly inputs: Iterable<Work<unknown>>;

  constructor(inputs: Iterable<Work<unknown>>) {
    this.node = new TaskNode(undefined, this);
    this.children = [];
    this.inputs = inputs;
  }

  /** Makes `child` a child of the group. */
  protected abstract adopt(child: TaskNode): void;

  begin(_node: TaskNode): void {
    const { children } = this;
    for (const work of this.inputs) {
      const child = new TaskNode(work);
      this.adopt(child);
      children.push(child);
    }
    const { isBlocked } = pace;
    for (let i = 0; i < children.length; i++) {
      children[i].runSoon(i < START_TOGETHER ? isBlocked : pace.isBlocked);
    }
  }

  dropInputs(): void {
    // A lazy iterable has made nothing yet, and may never end.
    if (Array.isArray(this.inputs)) this.inputs.forEach(dropWork);
  }
}
