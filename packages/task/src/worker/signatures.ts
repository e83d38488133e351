import type { Task } from "../task.ts";

/** The names of the functions that module `M` exports. */
export type JobName<M> =
  & { [Name in keyof M]: M[Name] extends (...args: never) => unknown ? Name : never }[keyof M]
  & string;

/** The parameters of function `F`. */
export type ArgumentsOf<F> = F extends (...args: infer Args) => unknown ? Args : never;

/** What a job that calls `F` gives: the value of its task or promise, or else what it returns. */
export type ResultOf<F> = F extends (...args: never) => infer Returned
  ? Returned extends readonly unknown[] ? Returned
  : Returned extends Task<infer T> ? T
  : Awaited<Returned>
  : never;
