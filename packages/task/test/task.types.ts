// Checked, never run: each slip must fail to compile, and each result must have its exact type.
import { ready, type Result, select, timeout } from "@pendant/futures";
import { all, allSettled, race, retry, run, scope, type Task } from "@pendant/task";

declare function count(): Task<number>;
declare function exactly<Expected>(): <Actual extends Expected>(
  value: Actual,
  ...mismatch: [Expected] extends [Actual] ? [] : [never]
) => void;

export async function slips(): Promise<void> {
  // @ts-expect-error: a task is not awaited, but run.
  await count();
  // @ts-expect-error: nor is a scope.
  await scope(count);
  // @ts-expect-error: a task cannot be dropped at once.
  await timeout(count(), 1);
  // @ts-expect-error: nor can it lose a select.
  await select({ count: count() });
  // @ts-expect-error: a task runs once, so retry needs a function.
  await run(retry(count()));
  // @ts-expect-error: a promise is not work.
  await run(() => Promise.resolve(1));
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
