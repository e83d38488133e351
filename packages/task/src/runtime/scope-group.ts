import { FutureList } from "@pendant/futures";
import type { Fiber } from "./fiber.ts";
import { Nested } from "./nested.ts";

/** A group that users add to: it has a signal, a `join` and perhaps an error handler. */
export abstract class ScopeGroup<T> extends Nested<T> {
  private joinerList: FutureList | undefined = undefined;
  private controller: AbortController | undefined = undefined;
  private readonly onError: ((error: unknown) => void) | undefined;

  constructor(onError: ((error: unknown) => void) | undefined) {
    super();
    this.onError = onError;
  }

  get remaining(): number {
    return this.awaitedCount;
  }

  /** Resolved whenever `pollJoin` may have a new answer. */
  get joiners(): FutureList {
    return this.joinerList ??= new FutureList();
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.areChildrenCancelled || this.isClosed) this.controller.abort();
    return this.controller.signal;
  }

  /** Whether a `join` by `joiner` is over. It may throw the scope's failure instead. */
  abstract pollJoin(joiner: Fiber | undefined): boolean;

  override cancelChildren(): void {
    super.cancelChildren();
    this.controller?.abort();
  }

  protected override childEnded(child: Fiber): void {
    if (this.awaitedCount === 0) this.joinerList?.resolveAll();
    if (this.onError === undefined || !child.hasFailed) return super.childEnded(child);
    try {
      this.onError(child.result);
    } catch (error) {
      this.fail(error);
    }
  }

  protected override closed(): void {
    this.joinerList?.resolveAll();
    if (this.parent !== undefined) super.closed();
    this.controller?.abort();
  }
}
