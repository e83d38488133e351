import { boxed } from "./boxed.ts";
import { UsageError } from "./errors.ts";
import { Future } from "./future.ts";
import type { Pollable } from "./poll.ts";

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
