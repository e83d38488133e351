import { type Future, runningTask, UsageError } from "@pendant/futures";
import { type Access, Acquire } from "./acquire.ts";
import { checkCallback, isTask, isThenable, releaseAfter } from "./callback.ts";

/** Work under a lock that a task runs with `yield*`. It is a `Task` of `@pendant/task`. */
export interface LockedTask<T> {
  /** What `yield*` calls. */
  [Symbol.iterator](): Iterator<symbol, T, unknown>;
}

/** Work under a lock that `await` runs. Unlike a promise, it starts only then. */
export type LockedPromise<T> = Pick<Promise<T>, "then" | "catch" | "finally">;

/** Makes `await` a compile error. */
interface NotAwaitable {
  then?(
    this: never,
    onValue: (value: unknown) => never,
    onError: (error: unknown) => never,
  ): unknown;
}

type Either<T> = LockedTask<T> & LockedPromise<T>;
/** Anything that a task can wait for with `yield*`. */
export type Steps<T> = { [Symbol.iterator](): Iterator<symbol, T, never> };

/**
 * What `withLock` gives for a callback that returns `R`. A generator allows only `yield*`;
 * anything else allows `await` too.
 */
export type Locked<R> = 0 extends 1 & R ? Either<R>
  : [R] extends [readonly unknown[]] ? Either<R>
  : [R] extends [PromiseLike<infer T>] ? Either<T>
  : [R] extends [Steps<infer T>] ? LockedTask<T> & NotAwaitable
  : Either<R>;

class Section<G extends Disposable> {
  declare private access: Access<G> | undefined;
  declare private readonly claim: number;
  declare private readonly callback: (guard: G) => unknown;

  constructor(access: Access<G>, claim: number, callback: (guard: G) => unknown) {
    this.access = access;
    this.claim = claim;
    this.callback = checkCallback(callback);
  }

  *[Symbol.iterator](): Generator<symbol, unknown, unknown> {
    const guard = yield* this.acquire();
    try {
      const result = runningTask()!.call(this.callback, guard);
      return isTask(result) ? yield* result : result;
    } finally {
      guard[Symbol.dispose]();
    }
  }

  then(onValue?: (value: unknown) => unknown, onError?: (error: unknown) => unknown): unknown {
    return this.start().then(onValue, onError);
  }

  catch(onError?: (error: unknown) => unknown): unknown {
    return this.start().catch(onError);
  }

  finally(onSettled?: () => void): unknown {
    return this.start().finally(onSettled);
  }

  private start(): Promise<unknown> {
    // With a handler for errors, `then` is as fast as `await`.
    return this.acquire().then((guard) => callOutsideTask(this.callback, guard), rethrow);
  }

  private acquire(): Future<G> {
    const access = this.access;
    this.access = undefined;
    if (access !== undefined) return new Acquire(access, this.claim);
    throw new UsageError("This callback has already been run. Call the lock again for each run.");
  }
}

function rethrow(error: unknown): never {
  throw error;
}

function callOutsideTask<G extends Disposable>(callback: (guard: G) => unknown, guard: G): unknown {
  let result: unknown;
  try {
    result = callback(guard);
  } finally {
    if (!isThenable(result)) guard[Symbol.dispose]();
  }
  if (isThenable(result)) return releaseAfter(result, guard);
  if (!isTask(result)) return result;
  throw new UsageError(
    "A lock's callback gave a task, which `await` cannot run. Use `yield*` in a task, or " +
      "`await call(mutex.withLock(...))`.",
  );
}

/** Runs `callback` between taking a claim and releasing it. */
export function locked<G extends Disposable, R>(
  access: Access<G>,
  claim: number,
  callback: (guard: G) => R,
): Locked<R> {
  return new Section(access, claim, callback) as never;
}
