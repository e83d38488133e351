// Runs the steps of a generated program in an async function, and checks each of its waits.
import { CallbackContext, type Context, PENDING, runningTask, Timer } from "@pendant/futures";
import { CancelledError, currentSignal, yieldNow } from "../src/mod.ts";
import type { TaskNode } from "../src/runtime/node.ts";
import { close, combinator, resource, type StepOf } from "./cancellation-model-interpreter.ts";
import type { Step } from "./cancellation-model-programs.ts";
import {
  ABORTED,
  Fault,
  flatten,
  Group,
  NO,
  type Strand,
  Take,
  YES,
} from "./cancellation-model-rules.ts";

const isAnswer = (error: unknown): boolean => error instanceof CancelledError || error === ABORTED;

/** What one call of an async function has been told of its cancel. */
class Call {
  readonly strand: Strand;
  readonly node = runningTask() as TaskNode;
  /** When its waits first and last threw the cancel, or were spared it. */
  firstTold: number | undefined = undefined;
  lastTold = -Infinity;
  /** Whether the first of those errors has yet to reach the function. */
  isTelling = false;
  hasSignal = false;
  followsAbort = false;
  endedInTurn = Infinity;

  constructor(strand: Strand) {
    this.strand = strand;
  }

  get isCancelled(): boolean {
    return this.node.cancellation !== undefined;
  }

  get now(): number {
    return this.node.clock.now();
  }

  tell(): void {
    if (this.firstTold === undefined) {
      this.isTelling = true;
      void Promise.resolve().then(() => this.isTelling = false);
    }
    this.firstTold ??= this.now;
    if (this.now > this.lastTold + this.strand.model.cleanupWindow && this.lastTold > -Infinity) {
      return;
    }
    this.lastTold = this.now;
  }

  /** Told that a wait begins. Gives what it must do, if the rules leave no choice. */
  begin(ms: number): "throw" | "finish" | undefined {
    const { strand, strand: { model }, isCancelled, followsAbort, firstTold } = this;
    this.followsAbort = false;
    model.require(isCancelled || strand.cancelled !== YES || strand.nested, "a cancel arrives");
    model.require(
      !isCancelled || strand.cancelled !== NO,
      "a task that nobody cancelled carries on",
    );
    if (!isCancelled) return undefined;
    if (firstTold === undefined) this.tell();
    if (this.isTelling && !followsAbort) return this.hasSignal ? undefined : "throw";
    return this.now + ms < this.firstTold! + model.cleanupWindow ? "finish" : undefined;
  }
}

/** A wait of an async function, which checks how it ends. */
class CheckedTake extends Take {
  private readonly call: Call;
  private readonly wasCancelled: boolean;
  private readonly fate: "throw" | "finish" | undefined;
  private readonly isFirst: boolean;

  constructor(call: Call, ms: number) {
    super(ms);
    this.call = call;
    this.wasCancelled = call.isCancelled;
    this.fate = call.begin(ms);
    this.isFirst = call.isTelling;
  }

  protected override poll(cx: Context) {
    const { call, call: { strand: { model } } } = this;
    if (super.poll(cx) === PENDING) return PENDING;
    model.require(this.fate !== "throw", "if no wait is pending, the next one throws");
    if (call.endedInTurn !== Infinity || !call.isCancelled) return;
    model.require(this.wasCancelled, "every pending wait is withdrawn");
    const isInWindow = call.now < call.lastTold + model.cleanupWindow;
    model.require(isInWindow, "after the cleanup window every wait throws");
  }

  protected override abandon(): void {
    const { call, call: { strand: { model } } } = this;
    super.abandon();
    model.require(call.isCancelled && call.endedInTurn >= model.turn, "only a cancel withdraws");
    const rule = this.isFirst
      ? "a wait that follows the abort is spared"
      : "later waits run for a while";
    model.require(this.fate !== "finish", rule);
    if (!this.wasCancelled) call.tell();
    else if (!this.isFirst) {
      const isReported = () => model.printed.some((line) => /cleanupWindow/.test(`${line}`));
      model.whenSettled(() => model.require(isReported(), "the end of the window is reported"));
    }
  }
}

export function asyncWork(
  strand: Strand,
  step: Step,
  start: (a: never) => void,
  result: () => unknown,
) {
  return async (argument: never): Promise<unknown> => {
    const call = new Call(strand);
    start(argument);
    try {
      await perform(step, call);
      const value = result();
      strand.end("value");
      return value;
    } catch (error) {
      const news = flatten(error).filter((cause) => !isAnswer(cause));
      news.forEach((cause) => strand.raised(cause));
      strand.end(news.length > 0 ? "error" : "unwound");
      throw error;
    } finally {
      call.endedInTurn = strand.model.turn;
    }
  };
}

/** Starts a wait in the very microtask in which `await` would, so that the model knows when. */
const starting = (start: () => PromiseLike<unknown>): PromiseLike<unknown> => ({
  then: (onValue, onError) => start().then(onValue, onError),
});

async function perform(step: Step, call: Call): Promise<unknown> {
  const { model } = call.strand;
  model.onStep();
  switch (step.kind) {
    case "take":
      return await starting(() => new CheckedTake(call, step.ms));
    case "stray":
      return stray(step, call);
    case "yield":
      return await told(call, starting(() => (call.begin(0), yieldNow())));
    case "promise":
      return await foreign(step, call);
    case "throw":
      throw new Fault();
    case "sequence":
      for (const next of step.steps) await perform(next, call);
      return;
    case "catch":
    case "swallow":
      return await perform(step.body, call).catch(() => perform(step.handler, call));
    case "finally":
      return await perform(step.body, call).finally(() => perform(step.handler, call));
    case "using": {
      using _ = resource(() => step.throws ? new Fault() : undefined);
      return await perform(step.body, call);
    }
    default:
      return await nest(step, call);
  }
}

function stray(step: StepOf<"stray">, call: Call): void {
  const { model } = call.strand, take = new CheckedTake(call, step.ms);
  void take.then(() => {}, step.hasHandler ? () => {} : undefined);
  model.atEnd.push(() => {
    const isPrinted = model.printed.some((line) => /detach\(\)/.test(`${line}`));
    model.require(!take.isPendable, "a wait that nobody awaits goes on to its end");
    model.require(take.isComplete || step.hasHandler || isPrinted, "a withdrawal is never silent");
  });
}

function foreign(step: StepOf<"promise">, call: Call): Promise<void> {
  call.followsAbort = false;
  return new Promise((resolve, reject) => {
    const settle = (): void => step.fails ? reject(new Fault()) : resolve();
    const timer = Timer.after(call.node.clock, step.ms);
    if (timer.expired(new CallbackContext("a promise", settle))) return settle();
    if (!step.hasSignal) return;
    const signal = currentSignal();
    const abort = (): void => {
      call.followsAbort = !timer.isEmpty;
      timer.cancel();
      reject(ABORTED);
    };
    call.hasSignal = true;
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
  });
}

async function told(call: Call, wait: PromiseLike<unknown>): Promise<unknown> {
  try {
    return await wait;
  } catch (error) {
    if (!(error instanceof CancelledError)) throw error;
    call.strand.model.require(error.cause !== undefined, "a cancel says why");
    call.firstTold ??= call.now;
    call.lastTold = call.now;
    throw error;
  }
}

async function nest(step: Step, call: Call): Promise<void> {
  const { strand } = call;
  let group!: Group;
  function start(): PromiseLike<unknown> {
    if (step.kind !== "shield") call.begin(0);
    call.followsAbort = false;
    group = new Group(strand.model, step.kind, strand, call.isCancelled);
    if (call.isCancelled && step.kind !== "shield") {
      group.windowEnd = call.lastTold + strand.model.cleanupWindow;
    }
    return combinator(step, group);
  }
  await told(call, starting(start)).then(
    (value) => close(group, "value", value),
    (error) => {
      close(group, error instanceof CancelledError ? "unwound" : "error", error);
      throw error;
    },
  );
}
