// Checked, never run: each slip must fail to compile, and each result must have its exact type.
import { EventEmitter } from "node:events";
import { ready, type Result, select, timeout } from "@pendant/futures";
import {
  all,
  allSettled,
  attempt,
  call,
  fromEvents,
  mapConcurrent,
  race,
  retry,
  run,
  type Scope,
  scope,
  shield,
  type Task,
  type TaskSequence,
  withTimeout,
} from "@pendant/task";

declare function count(): Task<number>;
declare function exactly<Expected>(): <Actual extends Expected>(
  value: Actual,
  ...mismatch: [Expected] extends [Actual] ? [] : [never]
) => void;

export async function slips(): Promise<void> {
  // @ts-expect-error: a task is not awaited, but run.
  await count();
  // @ts-expect-error: a task cannot be dropped at once.
  await timeout(count(), 1);
  // @ts-expect-error: nor can it lose a select.
  await select({ count: count() });
  // @ts-expect-error: a task runs once, so retry needs a function.
  await run(retry(count()));
  // @ts-expect-error: a promise is not work.
  await run(Promise.resolve(1));
}

declare function word(): Promise<string>;

export async function awaited(): Promise<void> {
  exactly<number>()(await scope(count));
  exactly<number>()(await call(count()));
  exactly<string>()(await run(word));
  exactly<string>()(await withTimeout(async () => await word(), 1));
  exactly<[number, string, string]>()(await all([count, word, () => withTimeout(word, 1)]));
  exactly<string[]>()(await all([1, 2].map(() => word)));
  exactly<number | string>()(await race([count(), word]));
  exactly<Result<string>>()(await attempt(shield(word)));
  exactly<string>()(await retry(word));
  exactly<string[]>()(await mapConcurrent([1], 1, word));
  exactly<number>()(await withTimeout(() => ready(1), 1));
  exactly<string>()(await scope(async (s) => await s.spawn(word)));
  exactly<string>()(await scope((s) => s.spawn(word)));
}

type ButtonEvents = { press: [count: number]; label: [text: string] };

export function events(s: Scope, typed: EventEmitter<ButtonEvents>): void {
  const presses = fromEvents(s, typed, "press");
  exactly<TaskSequence<number>>()(presses);
  const labels = fromEvents(s, typed, "label");
  exactly<TaskSequence<string>>()(labels);
  const picked = fromEvents(s, typed, "press", { pick: (count: number) => count > 1 });
  exactly<TaskSequence<boolean>>()(picked);
  const aborts = fromEvents(s, new AbortController().signal, "abort");
  exactly<TaskSequence<Event>>()(aborts);
  const untyped = fromEvents(s, new EventEmitter(), "press");
  exactly<TaskSequence<unknown>>()(untyped);
  exactly<TaskSequence<number>>()(fromEvents<number>(s, new EventEmitter(), "press"));
}

export function* results(): Task<void> {
  // @ts-expect-error: the star is missing.
  yield count();
  exactly<[number, string, number]>()(yield* all([count(), ready("a"), count]));
  exactly<number[]>()(yield* all(new Set([count()])));
  exactly<[Result<number>]>()(yield* allSettled([count()]));
  exactly<number | string>()(yield* race([count(), () => ready("a")]));
  exactly<number>()(
    yield* scope(function* (s) {
      return this.base + (yield* s.spawn(count));
    }, { self: { base: 1 }, onError: (error) => console.error(error) }),
  );
}
