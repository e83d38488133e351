/** A mistake in the calling program. The message names the remedy. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** A time limit passed before the operation finished. */
export class TimeoutError extends Error {
  override name = "TimeoutError";
  /** The limit, in milliseconds. */
  readonly ms: number;

  /** Describes a limit of `ms` milliseconds. */
  constructor(ms: number) {
    super(`Timed out after ${ms} ms`);
    this.ms = ms;
  }
}

/** A provider was disposed before it could resolve this future. */
export class ProviderDisposedError extends Error {
  override name = "ProviderDisposedError";

  /** Describes the loss of the provider. */
  constructor() {
    super("The provider was disposed before it gave a value");
  }
}
