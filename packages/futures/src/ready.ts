import { Future } from "./future.ts";

class Ready<T> extends Future<T> {
  declare private readonly value: T;

  constructor(value: T) {
    super();
    this.value = value;
  }

  protected poll(): T {
    return this.value;
  }
}

class Failed extends Future<never> {
  private readonly error: unknown;

  constructor(error: unknown) {
    super();
    this.error = error;
  }

  protected poll(): never {
    throw this.error;
  }
}

/** A future that finishes on its first poll. */
export function ready(): Future<void>;
/** A future that gives `value` on its first poll. */
export function ready<T>(value: T): Future<T>;
export function ready(value?: unknown): Future<unknown> {
  return new Ready(value);
}

/** A future that throws `error` on its first poll. */
export function failed(error: unknown): Future<never> {
  return new Failed(error);
}
