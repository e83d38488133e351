import { Queue } from "@pendant/futures/internal";

/** Commands that may not be sent yet, in order. Each may wait for the answer to a timing mark. */
export class HeldCommands {
  /** How many bytes it holds. */
  length = 0;
  private readonly queue = new Queue<{ commands: readonly number[]; mark: number }>();

  add(commands: readonly number[], mark: number): void {
    this.queue.push({ commands, mark });
    this.length += commands.length;
  }

  /** Takes those that come before the first whose mark is later than `answered`. */
  take(answered: number): Uint8Array {
    const { queue } = this;
    const taken: number[] = [];
    while (queue.size > 0 && queue.at(0).mark <= answered) taken.push(...queue.shift().commands);
    this.length -= taken.length;
    return Uint8Array.from(taken);
  }
}
