import { PENDING, type Timer } from "@pendant/futures";
import { type Awaiter, soon } from "@pendant/futures/driver";
import { callLater, type Cancellation } from "./cancellation.ts";
import { type Environment, observers } from "./environment.ts";
import { childrenOf, overdue, Role, type Task } from "./tree.ts";

const FOREIGN_REMEDY = "A promise cannot be withdrawn: pass it currentSignal(), or wait for it " +
  "with fromPromise, which does not join it.";
const SWALLOWED_REMEDY = "It went on after a wait threw CancelledError. Rethrow that error from " +
  "every `catch`, and start work that others share with detach() or a Lazy. If this is cleanup, " +
  "put it in `shield` or `s.defer`.";

/** A function that swallows this many refusals is in a loop, which must not spin. */
const PROMPT_REFUSALS = 100;
const SLOW_REFUSAL_MS = 10;

/** What this needs of the task whose function is cancelled. */
interface Caller extends Task<Caller> {
  readonly name: string;
  readonly env: Environment;
  readonly cancellation: Cancellation | undefined;
  readonly asyncCall: { waits: Awaiter[]; cancel: unknown; pollsDirectly: boolean } | undefined;
  readonly isWaitingForPromise: boolean;
  cancelWith(cancellation: Cancellation): void;
  cutShort(cancellation: Cancellation): void;
  addFailure(error: unknown, isCleanup: boolean): void;
  endBody(value: unknown): void;
}

/** Takes the cancel of an async function to its waits. docs/architecture.md draws the stages. */
export class AsyncCancel {
  /** Whether it has outlasted its grace period, so that its waits never resume. */
  isAbandoned = false;
  private readonly task: Caller;
  private readonly error: Error;
  /** When the cleanup window ends. It is unset until a wait has thrown. */
  private windowEnd: number | undefined = undefined;
  private followsAbort = false;
  /** Whether the error is still on its way, so that a wait which begins now is no answer to it. */
  private isTelling = false;
  private refusals = 0;
  private slowRefusals: ((error: Error) => void)[] | undefined = undefined;
  private hasCutCleanup = false;
  private windowTimer: Timer | undefined = undefined;
  private graceTimer: Timer | undefined = undefined;

  /** Withdraws the pending waits. The tasks that the function awaits are cancelled already. */
  constructor(task: Caller) {
    this.task = task;
    this.error = task.cancellation!.errorFor(task.name);
    task.asyncCall!.cancel = this;
    task.asyncCall!.pollsDirectly = false;
    if (task.asyncCall!.waits.some((wait) => !wait.isCleanup)) this.tell();
    this.withdraw(false);
    this.startGrace();
  }

  /** Told that the function's signal aborts. A wait that follows at once is cleanup. */
  aborted(): void {
    this.followsAbort = true;
    soon(() => this.followsAbort = false);
  }

  /** Told that a wait has thrown, which opens the cleanup window. */
  delivered(): void {
    const { clock, cleanupWindow } = this.task.env;
    if (this.refusals === 0) this.windowEnd = clock.now() + cleanupWindow;
  }

  /** Says whether a new wait may run. If not, `refuse` is called when it is to throw, if ever. */
  admits(isShielded: boolean | undefined, refuse: (error: Error) => void): boolean {
    if (isShielded && !this.isAbandoned) return true;
    if (this.windowEnd === undefined) this.tell();
    const isSpared = this.followsAbort && !this.isAbandoned;
    if (this.isTelling && !isSpared) return refuse(this.error), false;
    if (this.isAbandoned) return false;
    if (this.isWindowOpen()) return true;
    if (this.countRefusal() <= PROMPT_REFUSALS) return refuse(this.error), false;
    (this.slowRefusals ??= []).push(refuse);
    this.windowTimer ??= callLater(this.task.env.clock, SLOW_REFUSAL_MS, () => this.windowEnded());
    return false;
  }

  /** Starts the grace period, once the tasks that the cancel has reached have had theirs. */
  startGrace(): void {
    const { env, newest, supervisor } = this.task;
    if (this.graceTimer !== undefined || this.isAbandoned || supervisor?.hasNoGrace) return;
    for (let child = newest; child !== undefined; child = child.older) {
      if (child.role === Role.Awaited && child.isCancelled) return;
    }
    this.graceTimer = callLater(env.clock, env.grace, () => this.graceEnded());
  }

  /** Gives up on the function. If it has yet to be told, its next wait throws, and frees its locks. */
  abandon(): void {
    const { task } = this;
    this.isAbandoned = true;
    this.end();
    for (const wait of task.asyncCall!.waits) wait.abandon();
    for (const child of childrenOf(task, Role.Awaited)) child.cutShort(task.cancellation!);
    task.endBody(PENDING);
    task.wake();
  }

  end(): void {
    this.graceTimer?.cancel();
    this.windowTimer?.cancel();
    this.slowRefusals?.splice(0).forEach((refuse) => this.isAbandoned || refuse(this.error));
  }

  private tell(): void {
    this.isTelling = true;
    void Promise.resolve().then(() => this.isTelling = false);
    this.delivered();
  }

  private withdraw(isCleanup: boolean): boolean {
    observers.onAsyncResume?.(this.task);
    const waits = this.task.asyncCall!.waits.filter((wait) => wait.isCleanup === isCleanup);
    for (const wait of waits) wait.withdraw(this.error);
    return waits.length > 0;
  }

  /** If it is, this also sees that `windowEnded` will be called. */
  private isWindowOpen(): boolean {
    const { clock } = this.task.env, left = this.windowEnd! - clock.now();
    if (left > 0) this.windowTimer ??= callLater(clock, left, () => this.windowEnded());
    return left > 0;
  }

  private windowEnded(): void {
    this.windowTimer = undefined;
    if (this.isWindowOpen()) return;
    this.slowRefusals?.splice(0).forEach((refuse) => refuse(this.error));
    const running = childrenOf(this.task, Role.Awaited)
      .filter((child) => !child.supervisor?.isShield && !child.isCancelled);
    if (this.withdraw(false) || running.length > 0) this.countRefusal();
    for (const child of running) child.cancelWith(this.task.cancellation!);
  }

  private countRefusal(): number {
    const { name, env: { cleanupWindow: ms } } = this.task;
    const news = `Task "${name}" outlasted its cleanupWindow of ${ms} ms, so its waits now throw.`;
    if (this.refusals === 0) console.error(`${news} ${SWALLOWED_REMEDY}`);
    return ++this.refusals;
  }

  /** As with a generator, stuck cleanup is cut short and the function then unwinds, but only once. */
  private graceEnded(): void {
    const { task } = this;
    const shields = childrenOf(task, Role.Awaited).filter((child) => child.supervisor?.isShield);
    const isInCleanup = shields.length > 0 || task.asyncCall!.waits.some((wait) => wait.isCleanup);
    if (this.hasCutCleanup || !isInCleanup) {
      const remedy = task.isWaitingForPromise ? FOREIGN_REMEDY : SWALLOWED_REMEDY;
      task.addFailure(overdue(task, "running", remedy), true);
      return this.abandon();
    }
    task.addFailure(overdue(task, "cleaning up"), true);
    this.hasCutCleanup = true;
    this.graceTimer = undefined;
    if (this.withdraw(true)) this.delivered();
    for (const shield of shields) shield.cutShort(task.cancellation!);
    this.startGrace();
  }
}
