// Runs a generated program on the real runtime, and reports all that it does to the model.
import { type Context, Future, now, PENDING, type Poll, Timer } from "@pendant/futures";
import * as tasks from "../src/mod.ts";
import type { Scope, Task } from "../src/mod.ts";
import type { Cleanup, Step } from "./cancellation-model-programs.ts";
import {
  type Ending,
  Fault,
  flatten,
  Group,
  MAYBE,
  Parcel,
  type Strand,
  YES,
} from "./cancellation-model-rules.ts";

type StepOf<K extends Step["kind"]> = Step & { kind: K };

/** A wait that takes an item when it finishes, and so must not finish unheard. */
class Take extends Future<void> {
  timer: Timer | undefined = undefined;
  private readonly ms: number;

  constructor(ms: number) {
    super();
    this.ms = ms;
  }

  protected poll(cx: Context): Poll<void> {
    this.timer ??= Timer.after(cx.clock, this.ms);
    return this.timer.expired(cx) ? undefined : PENDING;
  }

  protected override abandon(): void {
    this.timer?.cancel();
  }
}

/** Runs `task`, and then tells `report` how it ended. */
function* observe<T>(task: Task<T>, report: (ending: Ending, result: unknown) => void): Task<T> {
  let ending: Ending = "unwound";
  let result: unknown;
  try {
    result = yield* task;
    ending = "value";
    return result as T;
  } catch (error) {
    [ending, result] = ["error", error];
    throw error;
  } finally {
    report(ending, result);
  }
}

/** The work of one task. If it `gives`, its value is a parcel. */
export function work(strand: Strand, task: () => Task<void>, gives = true): () => Task<unknown> {
  function* whole(): Task<unknown> {
    strand.start();
    yield* task();
    return strand.parcel = gives ? new Parcel() : undefined;
  }
  return () => observe(whole(), (ending) => strand.end(ending));
}

/** Takes delivery of the parcels in a group's value. */
export function receive(value: unknown): void {
  if (value instanceof Parcel) value.uses++;
  else if (typeof value === "object" && value !== null) Object.values(value).forEach(receive);
}

export function run(step: Step, strand: Strand): Task<void> {
  return frame(strand, perform(step, strand));
}

function frame(strand: Strand, task: Task<void>): Task<void> {
  const entered = strand.enter();
  return observe(task, (ending, result) => {
    if (ending === "error") strand.raised(result);
    strand.exit(entered, ending);
  });
}

function fault(strand: Strand): Fault {
  const error = new Fault();
  strand.raised(error);
  return error;
}

function* perform(step: Step, strand: Strand): Task<void> {
  strand.model.onStep();
  switch (step.kind) {
    case "take":
      return yield* take(step.ms, strand);
    case "yield":
      yield* tasks.yieldNow();
      return strand.resumed();
    case "throw":
      throw fault(strand);
    case "sequence":
      for (const next of step.steps) yield* run(next, strand);
      return;
    case "catch":
      try {
        return yield* run(step.body, strand);
      } catch (error) {
        strand.settled(error);
        return yield* run(step.handler, strand);
      }
    case "finally":
      return yield* tryFinally(step, strand);
    case "swallow":
      return yield* swallow(step, strand);
    case "using":
      return yield* using(step, strand);
    case "retry":
      return yield* tasks.retry((attempt) => {
        if (attempt > 1) strand.resumed();
        return run(step.body, strand);
      }, { retries: 1, minDelay: 1, jitter: 0, onRetry: (error) => strand.settled(error) });
    default:
      return yield* nest(step, strand);
  }
}

function take(ms: number, strand: Strand): Task<void> {
  const future = new Take(ms);
  return observe(future, (ending) => {
    const { model } = strand;
    model.require(!future.isPendable, "a cancelled wait is dropped");
    if (ending === "value") return strand.resumed();
    model.require(!future.isComplete, "a cancelled wait takes nothing");
    if (strand.isInBackground) return;
    const lostToDeadline = strand.cancelled === MAYBE && future.timer?.deadline === now();
    model.require(!lostToDeadline, "a result that is ready at the deadline wins");
  });
}

function* tryFinally(step: StepOf<"catch" | "finally">, strand: Strand): Task<void> {
  let inFlight: unknown;
  try {
    yield* run(step.body, strand);
  } catch (error) {
    throw inFlight = error;
  } finally {
    // The first limit: a cancel in a normally entered `finally` drops the error in flight, just
    // as a throw there does.
    yield* observe(run(step.handler, strand), (end) => end === "value" || strand.settled(inFlight));
  }
}

// The second limit: this generator may carry on after a cancel. Its callers still must not.
function* swallow(step: StepOf<"swallow">, strand: Strand): Task<void> {
  try {
    using _ = resource(() => fault(strand));
    yield* run(step.body, strand);
  } catch (error) {
    strand.settled(error);
  }
  yield* run(step.handler, strand);
}

function* using(step: StepOf<"using">, strand: Strand): Task<void> {
  const entered = strand.enter();
  let ending: Ending = "unwound";
  using _ = resource(() => {
    strand.exit(entered, ending);
    return step.throws ? fault(strand) : undefined;
  });
  yield* observe(run(step.body, strand), (how) => ending = how);
}

/** A disposable that throws what `dispose` gives, if anything. */
function resource(dispose: () => Fault | undefined): Disposable {
  return {
    [Symbol.dispose](): void {
      const error = dispose();
      if (error !== undefined) throw error;
    },
  };
}

function* nest(step: Step, strand: Strand): Task<void> {
  const group = new Group(strand.model, step.kind, strand);
  yield* observe(combinator(step, group), (ending, result) => {
    if (ending === "value") receive(result);
    if (ending === "value" && group.winner !== undefined) {
      group.model.require(result === group.winner.parcel, "the first to succeed wins");
    }
    group.close(ending, result);
  });
}

function combinator(step: Step, group: Group): Task<unknown> {
  const member = (body: Step, role: "body" | "spawn") => {
    const strand = group.add(role);
    return work(strand, () => run(body, strand));
  };
  switch (step.kind) {
    case "shield":
    case "call":
      return tasks[step.kind](member(step.body, "body"));
    case "withTimeout":
      group.deadline = now() + step.ms;
      if (step.ms === 0) group.stop(MAYBE);
      return tasks.withTimeout(member(step.body, "body"), step.ms);
    case "all":
    case "allSettled":
    case "race":
    case "any":
      return (tasks[step.kind] as typeof tasks.race)(step.inputs.map((s) => member(s, "spawn")));
    case "mapConcurrent":
      group.expected = step.inputs.length;
      return tasks.mapConcurrent(step.inputs, step.limit, (input) => {
        const running = group.members.filter((item) => item.isLive).length;
        group.model.require(running < step.limit, "mapConcurrent keeps to its limit");
        return member(input, "spawn")();
      });
    default:
      return scope(step as StepOf<"scope">, group);
  }
}

function scope(step: StepOf<"scope">, group: Group): Task<unknown> {
  const body = group.add("body");
  const handled: unknown[] = [];
  function* fill(s: Scope): Task<void> {
    const entries: Strand[] = [];
    for (const cleanup of step.cleanups) addCleanup(s, cleanup, group, entries);
    const dismissals = step.children.map(({ role, isCancelled, body }) => {
      const child = group.add(role);
      const task = work(child, () => run(body, child), false);
      const handle = role === "background"
        ? s.background(task)
        : s.spawn(task, { drain: role === "drain" });
      return () => {
        if (!isCancelled) return;
        child.dismissed = YES - child.cancelled;
        child.cancel(YES);
        handle.cancel();
      };
    });
    yield* run(step.body, body);
    for (const dismiss of dismissals) dismiss();
  }
  group.hasOnError = step.hasOnError;
  const onError = step.hasOnError ? (error: unknown) => handled.push(...flatten(error)) : undefined;
  return observe(tasks.scope((s) => work(body, () => fill(s))(), { onError }), () => {
    const children = group.members.filter(({ role }) => role !== "body" && role !== "cleanup");
    const unheard = children.flatMap((child) => [...child.errors])
      .filter(([error, certainty]) => certainty === YES && !handled.includes(error));
    group.model.require(!step.hasOnError || unheard.length === 0, "onError hears every failure");
  });
}

function addCleanup(s: Scope, cleanup: Cleanup, group: Group, entries: Strand[]): void {
  const strand = group.add("cleanup");
  const position = entries.push(strand);
  const checkOrder = (): void => {
    const isNewest = entries.slice(position).every((newer) => newer.ending !== undefined);
    group.model.require(isNewest, "cleanup entries run newest first");
    group.model.require(!strand.hasStarted, "each cleanup entry runs once");
  };
  if (cleanup.kind === "defer") {
    const task = work(strand, () => run(cleanup.body, strand), false);
    return s.defer(() => (checkOrder(), task()));
  }
  s.use(resource(() => {
    checkOrder();
    strand.start();
    const error = cleanup.throws ? fault(strand) : undefined;
    strand.end(error === undefined ? "value" : "error");
    return error;
  }));
}
