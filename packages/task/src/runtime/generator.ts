// The adapter that makes a generator, or any other iterator of waits, the body of a task.
import { PENDING, type Timer, UsageError } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { ambient, currentContext, passOn, PROBE, SUSPENDED } from "@pendant/futures/driver";
import { isPromise, type Reversible, type Steps, type Task } from "../task.ts";
import { callLater } from "./cancellation.ts";
import { checkCancellable, findWait, type Frame, generatorNext, isGenerator } from "./chain.ts";
import { TaskNode } from "./node.ts";
import { releaseTurn } from "./race-turn.ts";
import { addCallers } from "./stack.ts";
import { overdue, Phase, Role } from "./tree.ts";

type Step = IteratorResult<unknown>;

const NO_WAKER = "waits on a future that gave PENDING without storing a waker, so nothing could " +
  "wake it. Call waker.store(cx, reason) first.";
const BARE_YIELD = "used a bare `yield`. Wait with `yield*`, or use `yield* yieldNow()`.";

/** Makes `task` the body of `node`, and runs it to its first wait. */
export function startGenerator(node: TaskNode, task: unknown): void {
  if ((node.isGenerator = isGenerator(task))) node.body = task;
  else if ((task as Task<unknown>)?.[Symbol.iterator] === undefined) throw notATask(task);
  else {
    node.body = checkCancellable((task as Task<unknown>)[Symbol.iterator]());
    if (task instanceof TaskNode) task.mustGiveBack ||= node.mustGiveBack;
    else if (isGenerator(node.body)) node.isGenerator = true;
    else if (node.mustGiveBack) (node.body as Reversible).prepareGiveBack?.();
  }
  // The function that made it may have cancelled its own task.
  if (node.cancellation !== undefined) ambient.fuel = 0;
  runToWait(node);
}

/** Runs the body of `node` until it waits or ends. After a cancel, it runs only its cleanup. */
export function resumeGenerator(node: TaskNode): void {
  if (node.cancellation === undefined) return runToWait(node);
  if (!(node.body instanceof Unwinding)) {
    const { nested } = node;
    if (nested?.isFinished === false) return;
    if (nested?.hasValue || node.cancellation.lastPolls?.delete(node)) {
      // The value is not lost: the task takes it, and the cancel lands at its next wait.
      ambient.fuel = nested === undefined ? (node.wake(), 1) : 0;
      return runToWait(node);
    }
    node.nested = undefined;
    if (nested !== undefined) node.abandonResultOf(nested);
    node.body = new Unwinding(node);
  }
  if ((node.body as Unwinding).advance()) node.endBody(PENDING);
}

/** Whether a cancel is waiting to land. Once it has, the waits of cleanup go on as usual. */
export function isCancelPending(node: TaskNode): boolean {
  return node.cancellation !== undefined && !(node.body instanceof Unwinding);
}

function runToWait(node: TaskNode): void {
  const steps = node.body as Steps;
  // Each generator function has a prototype of its own, which makes `steps.next` slow to find.
  const result = checked(node, steps, node.isGenerator ? generatorNext.call(steps) : steps.next());
  if (result.done) node.endBody(result.value);
  else if (node.race !== undefined && node.nested === undefined) releaseTurn<TaskNode>(node);
}

/**
 * Starts or polls a task that the running generator waits for. Entering spends no fuel: a
 * pre-emption here could let a cancel in just ahead of a shield.
 */
export function stepNested(node: TaskNode): IteratorResult<typeof PENDING> {
  const { supervisor } = node, parent = currentContext();
  if (!(parent instanceof TaskNode)) throw new UsageError("Start tasks with run() or main().");
  if (parent.nested !== node) {
    if (parent.body instanceof Unwinding && parent.body.isAbandoning) return SUSPENDED;
    if (isCancelPending(parent) && !supervisor?.isShield) return parent.wake(), SUSPENDED;
    parent.nested = node.attach(parent, Role.Inline);
    if (isCancelPending(parent)) node.cancelWith(parent.cancellation!);
    if (node.env.executor !== parent.env.executor || supervisor?.needsFreshStack) node.runLater();
    else ambient.fuel -= node.step(ambient.fuel);
  }
  if (node.phase !== Phase.Closed) return SUSPENDED;
  if (isCancelPending(parent)) {
    if (!node.hasValue) return parent.wake(), SUSPENDED;
    ambient.fuel = 0;
  }
  parent.nested = undefined;
  // Taking a stack is slow, and whatever called a function does it if the failure escapes.
  if (!node.hasValue) throw supervisor?.isCall ? node.error : addCallers(node.error);
  if (typeof node.value === "object") passOn(node.value, node.id, parent.id);
  return { value: node.value, done: true };
}

/** Passes a proper suspension or an end through, and throws any other back into the task. */
function checked(node: TaskNode, steps: Steps, result: Step): Step {
  const canWake = result.done || node.isQueued || node.hasWakers || node.nested !== undefined;
  if (result.done || canWake && isPending(result.value)) return result;
  const error = new UsageError(`"${node.name}" ${isPending(result.value) ? NO_WAKER : BARE_YIELD}`);
  if (steps.throw === undefined) throw error;
  return checked(node, steps, steps.throw(error));
}

/** The error for `value`, which was given in place of a task. */
function notATask(value: unknown): UsageError {
  const given = isPromise(value)
    ? "a promise, which has started outside any task. Pass the function that makes it"
    : Symbol.asyncIterator in Object(value)
    ? "an async iterable. For its items, use fromIterable"
    : `${value === null ? "null" : typeof value}. Write an async function or a \`function*\``;
  return new UsageError(`Expected a task or a future, but got ${given}.`);
}

/** Each `return()` cuts one waiting `finally` short. A generator that swallows them never ends. */
const MAX_CUTS = 8;

/** Takes a cancelled task's generators apart, innermost first, running the cleanup of each. */
export class Unwinding {
  /** Whether a stuck generator is being cut off, and so must start nothing. */
  isAbandoning = false;
  private readonly node: TaskNode;
  private frame: Frame | undefined = undefined;
  private isInCleanup = false;
  private graceTimer: Timer | undefined = undefined;
  private isStuck = false;

  /** Drops the task's present wait. No cleanup runs until `advance`. */
  constructor(node: TaskNode) {
    const root = node.body as Steps;
    this.node = node;
    node.body = this;
    try {
      const wait = node.isGenerator ? findWait(root) : { steps: root, caller: undefined };
      this.frame = wait.caller;
      wait.steps.return!();
    } catch (error) {
      node.addFailure(error, true);
      // The prototype has been frozen, so only the wait can be reached.
      if (node.isGenerator && !this.frame) (root.throw!(PROBE).value as Steps).return!();
    }
  }

  /** Runs cleanup until it must wait, and gives true when there is none left. */
  advance(): boolean {
    const { node } = this;
    for (; this.frame !== undefined; this.frame = this.frame.caller) {
      const { steps } = this.frame;
      try {
        if (this.isStuck) {
          if (node.nested?.isFinished === false) return false;
          this.abandon(steps);
        } else if (!checked(node, steps, this.isInCleanup ? steps.next() : steps.return!()).done) {
          this.isInCleanup = true;
          this.graceTimer ??= callLater(node.clock, node.env.grace, this.giveUp.bind(this));
          return false;
        }
      } catch (error) {
        // It is collected, so that no `catch` further out can resume the task.
        node.addFailure(error, true);
      }
      this.isInCleanup = false;
    }
    this.graceTimer?.cancel();
    return true;
  }

  private giveUp(): void {
    const { node } = this;
    node.addFailure(overdue(node, "cleaning up"), true);
    this.isStuck = true;
    // The callers of the stuck generator get a grace period of their own.
    this.graceTimer = undefined;
    node.nested?.cutShort(node.cancellation!);
    node.wake();
  }

  private abandon(steps: Steps): void {
    const { node, node: { nested } } = this;
    this.isStuck = false;
    node.nested = undefined;
    if (nested !== undefined) node.abandonResultOf(nested);
    // Cleanup that needs no wait still runs, so that a lock is not held for ever.
    const { fuel } = ambient;
    this.isAbandoning = true;
    for (let frame: Frame | undefined = findWait(steps); frame; frame = frame.caller) {
      this.cutOff(frame.steps);
    }
    this.isAbandoning = false;
    ambient.fuel = fuel;
  }

  private cutOff(steps: Steps): void {
    try {
      for (let cuts = 0; cuts < MAX_CUTS; cuts++) {
        ambient.fuel = 0;
        if (steps.return!().done) return;
      }
      // The caller's `return()` is passed down to this generator, and must not resume it.
      steps.return = () => ({ value: undefined, done: true });
      findWait(steps).steps.return!();
    } catch (error) {
      this.node.addFailure(error, true);
    }
  }
}
