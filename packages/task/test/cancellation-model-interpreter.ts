// Runs a generated program on the real runtime, and reports all that it does to the model.
import { now } from "@pendant/futures";
import * as tasks from "../src/mod.ts";
import type { Scope, Task } from "../src/mod.ts";
import { asyncWork } from "./cancellation-model-async.ts";
import type { Cleanup, Step } from "./cancellation-model-programs.ts";
import {
  type Ending,
  Fault,
  flatten,
  Group,
  Item,
  MAYBE,
  type Model,
  Parcel,
  type Strand,
  Take,
  YES,
} from "./cancellation-model-rules.ts";

export type StepOf<K extends Step["kind"]> = Step & { kind: K };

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

/** What a scope's body does before and after its step. */
export interface Around {
  before(argument: never): void;
  after(): void;
}

/** The function of one task. If it `gives`, its value is a parcel or a borrowed value. */
export function work(strand: Strand, step: Step, gives = true, around?: Around) {
  function result(): unknown {
    around?.after();
    if (!gives) return undefined;
    if (!step.givesBorrowed) return strand.value = strand.parcel = new Parcel();
    return strand.value = strand.model.borrowed[strand.group.members.indexOf(strand) % 2];
  }
  function start(argument: never): void {
    strand.start();
    around?.before(argument);
  }
  function* whole(argument: never): Task<unknown> {
    start(argument);
    yield* run(step, strand);
    return result();
  }
  if ((strand.isAsync = step.isAsync)) return asyncWork(strand, step, start, result);
  return (argument: never) => observe(whole(argument), (ending) => strand.end(ending));
}

/** Takes delivery of the parcels and items in a group's value. */
export function receive(value: unknown, model: Model): void {
  if (value instanceof Parcel) value.uses++;
  else if (value instanceof Item) model.receivedItems++;
  else if (Array.isArray(value)) value.forEach((each) => receive(each, model));
  else if (value?.ok) receive(value.value, model);
}

function run(step: Step, strand: Strand): Task<void> {
  return frame(strand, perform(step, strand));
}

function frame(strand: Strand, task: Task<void>): Task<void> {
  const entered = strand.enter();
  return observe(task, (ending, result) => {
    if (ending === "error") strand.raised(result);
    strand.exit(entered, ending);
  });
}

export function fault(strand: Strand): Fault {
  const error = new Fault();
  strand.raised(error);
  return error;
}

function* perform(step: Step, strand: Strand): Task<void> {
  strand.model.onStep();
  switch (step.kind) {
    case "take":
    case "promise":
    case "stray":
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
    if (strand.isInBackground || model.hasAsync) return;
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
export function resource(dispose: () => Fault | undefined): Disposable {
  return {
    [Symbol.dispose](): void {
      const error = dispose();
      if (error !== undefined) throw error;
    },
  };
}

function* nest(step: Step, strand: Strand): Task<void> {
  const group = new Group(strand.model, step.kind, strand);
  yield* observe(combinator(step, group), (ending, result) => close(group, ending, result));
}

/** Told that the parent has come out of `group`. */
export function close(group: Group, ending: Ending, result: unknown): void {
  const { model, members } = group;
  if (ending === "value") receive(result, model);
  if (ending === "value" && group.winner !== undefined && !members.some((m) => m.isAsync)) {
    model.require(result === group.winner.value, "the first to succeed wins");
  }
  const children = members.filter(({ role }) => role !== "body" && role !== "cleanup");
  const unheard = children.flatMap((child) => [...child.errors])
    .filter(([error, certainty]) => certainty === YES && !group.handled.includes(error));
  model.require(!group.hasOnError || unheard.length === 0, "onError hears every failure");
  group.close(ending, result);
}

export function combinator(step: Step, group: Group): tasks.AwaitableTask<unknown> {
  const member = (body: Step, role: "body" | "spawn") => work(group.add(role), body);
  switch (step.kind) {
    case "shield":
    case "call":
    case "attempt":
      return tasks[step.kind](member(step.body, "body"));
    case "retry":
      return tasks.retry(member(step.body, "body"), { retries: 0 });
    case "withTimeout":
      group.deadline = now() + step.ms;
      if (step.ms === 0) group.stop(MAYBE);
      return tasks.withTimeout(member(step.body, "body"), step.ms);
    case "all":
    case "allSettled": {
      group.takesItem = step.takesItem;
      const item = step.takesItem ? [group.model.items.receiver.receive()] : [];
      return tasks[step.kind]([...item, ...step.inputs.map((s) => member(s, "spawn"))]);
    }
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

function scope(step: StepOf<"scope">, group: Group): tasks.AwaitableTask<unknown> {
  let dismissals: (() => void)[];
  function before(s: Scope): void {
    const entries: Strand[] = [];
    for (const cleanup of step.cleanups) addCleanup(s, cleanup, group, entries);
    dismissals = step.children.map(({ role, isCancelled, body }) => {
      const child = group.add(role);
      const task = work(child, body, false);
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
  }
  const after = (): void => dismissals.forEach((dismiss) => dismiss());
  group.hasOnError = step.hasOnError;
  const onError = (error: unknown) => group.handled.push(...flatten(error));
  const body = work(group.add("body"), step.body, true, { before, after });
  return tasks.scope(body, { onError: step.hasOnError ? onError : undefined });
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
    const task = work(strand, cleanup.body, false);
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
