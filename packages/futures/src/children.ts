import { boxed } from "./boxed.ts";
import type { Context } from "./context.ts";
import { UsageError } from "./errors.ts";
import { Future } from "./future.ts";
import { discard, openings, openingStamp } from "./ownership.ts";
import { isPending, type Poll, type Pollable } from "./poll.ts";

/** Takes ownership of a combinator's inputs, in the array that holds them. */
export function adopt(combinator: string, inputs: Pollable<unknown>[]): Future<unknown>[] {
  if (inputs.length === 0) throw new UsageError(`${combinator} needs at least one future.`);
  try {
    for (let i = 0; i < inputs.length; i++) inputs[i] = boxed(inputs[i]);
  } catch (error) {
    for (const input of inputs) if (input instanceof Future) input.drop();
    throw error;
  }
  return inputs as Future<unknown>[];
}

/** Drops every unfinished child. One that throws does not spare the rest. */
export function dropAll(children: readonly Future<unknown>[]): void {
  let errors: unknown[] | undefined;
  for (let i = 0; i < children.length; i++) {
    try {
      children[i].drop();
    } catch (error) {
      (errors ??= []).push(error);
    }
  }
  if (errors === undefined) return;
  throw errors.length === 1 ? errors[0] : new AggregateError(errors, "Dropping futures failed");
}

/** Tells each child that its result may be abandoned. If one refuses that, all are dropped. */
export function prepareAll(children: readonly Future<unknown>[]): void {
  try {
    for (const child of children) child.prepareGiveBack();
  } catch (error) {
    dropAll(children);
    throw error;
  }
}

/** Has each child give its item back, the last first, and says whether any did. */
export function giveAllBack(children: readonly Future<unknown>[]): boolean {
  return children.reduceRight((hasAny, child) => child.giveBack() || hasAny, false);
}

/** The resources that a combinator's children have opened, until its result is received. */
export class Opened {
  private readonly values: unknown[] = [];
  private stamp = 0;

  /** Polls `child`, and notes its value if that poll has opened a resource. */
  pend<T>(child: Future<T>, cx: Context): Poll<T> {
    const { count } = openings;
    const value = child.pend(cx);
    if (openings.count === count || isPending(value)) return value;
    this.values.push(value);
    this.stamp = openingStamp();
    return value;
  }

  /** Leaves them to the caller of this poll, which has then opened them in turn. */
  handOver(): void {
    openings.count += this.values.length;
    this.values.length = 0;
  }

  /** Disposes them, newest first. */
  discard(): void {
    while (this.values.length > 0) discard(this.values.pop(), this.stamp);
  }
}
