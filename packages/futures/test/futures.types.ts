// Checked, never run: each `@ts-expect-error` marks a slip that must not compile.
import {
  boxed,
  type Context,
  type Future,
  join,
  map,
  PENDING,
  ready,
  type Result,
  select,
  selectAll,
  sleep,
  timeout,
  type TimeoutError,
  timeoutOr,
  ValueListProvider,
  ValueProvider,
} from "@pendant/futures";
import { type Equal, holds } from "./type-support.ts";

declare const cx: Context;
declare const text: Future<string>;
declare const count: Future<number>;
declare const resource: Future<Disposable>;
declare function task(): Generator<typeof PENDING, number>;

export async function exactTypes(): Promise<void> {
  const joined = await join(text, count, sleep(1));
  holds<Equal<typeof joined, [string, number, void]>>();

  const winner = await select({ text, count });
  holds<Equal<typeof winner, { key: "text"; value: string } | { key: "count"; value: number }>>();

  const winners = await selectAll({ text, count });
  holds<Equal<typeof winners, typeof winner[]>>();

  const limited = await timeout(text, 1);
  holds<Equal<typeof limited, Result<string, TimeoutError>>>();

  const [constant, made] = [
    await timeoutOr(count, 1, "late"),
    await timeoutOr(count, 1, () => null),
  ];
  holds<Equal<typeof constant, number | "late">>();
  holds<Equal<typeof made, number | null>>();

  const mapped = await map(text, (value) => value.length);
  holds<Equal<typeof mapped, number>>();

  const own = await boxed({ pend: (): number | typeof PENDING => PENDING });
  holds<Equal<typeof own, number>>();
}

export async function slips(): Promise<void> {
  // @ts-expect-error: the wait is forgotten, and a future is not disposable
  using _guard = resource;
  // @ts-expect-error: a poll may give PENDING
  const _polled: number = count.pend(cx);
  // @ts-expect-error: a timeout's result must be checked
  (await timeout(text, 1)).value;
  // @ts-expect-error: a select's key must be checked
  const _value: string = (await select({ text, count })).value;

  // @ts-expect-error: a task cannot be dropped at once
  timeout(task(), 1);
  // @ts-expect-error: nor in a select
  select({ task: task() });
  // @ts-expect-error: nor in a join
  join(ready(), task());
  // @ts-expect-error: a promise cannot be withdrawn
  select({ promise: Promise.resolve() });

  // @ts-expect-error: the request is missing
  new ValueListProvider<string, { size: number }>().get();
  // @ts-expect-error: the answer is of the wrong type
  new ValueProvider<string, number>().resolveIf((size) => size);
  // @ts-expect-error: resolveAll must answer every request
  new ValueListProvider<string>().resolveAll(() => PENDING);
}
