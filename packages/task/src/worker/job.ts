import { PENDING, type Timer, UsageError } from "@pendant/futures";
import { GraceError } from "../errors.ts";
import { carried } from "../runtime/async-context.ts";
import { callLater } from "../runtime/cancellation.ts";
import { observers } from "../runtime/environment.ts";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Phase } from "../runtime/tree.ts";
import type { Steps } from "../task.ts";
import type { Call, Outcome } from "./host/call.ts";
import type { Admission } from "./host/admission.ts";

/** One call of a worker's function: a task that can be awaited too. It starts when waited for. */
export interface WorkerJob<T>
  extends PromiseLike<T>, Pick<Promise<T>, "then" | "catch" | "finally"> {
  /** What `yield*` calls. */
  [Symbol.iterator](): Iterator<symbol, T, unknown>;
  /** Starts the job, as `await` does. In an async task, the job is that task's child. */
  then: Promise<T>["then"];
}

/** A job that has not been waited for yet, and so may still become a task or a promise. */
export class LazyJob<T> implements WorkerJob<T> {
  private readonly admission: Admission;
  private readonly call: Call;

  constructor(admission: Admission, call: Call) {
    this.admission = admission;
    this.call = call;
  }

  [Symbol.iterator](): Steps<T> {
    return this.asTask()[Symbol.iterator]();
  }

  then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    if (carried() !== undefined) return this.asTask().then(onValue, onError);
    return new Promise<T>((resolve, reject) => {
      // Outside a task nothing can cancel it, so it always has a result.
      this.start((outcome) => outcome!.ok ? resolve(outcome!.value as T) : reject(outcome!.error));
    }).then(onValue, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<T | B> {
    return this.then(undefined, onError);
  }

  finally(onSettled?: (() => void) | null): Promise<T> {
    return this.then().finally(onSettled);
  }

  private asTask(): TaskNode<T> {
    return new TaskNode(undefined, new JobTask(this.admission, this));
  }

  start(settle: (outcome: Outcome) => void): Call {
    const { call } = this;
    if (call.settle !== undefined) {
      throw new UsageError("This job has already run. Keep its result, or call run() again.");
    }
    call.settle = settle;
    this.admission.enter(call);
    return call;
  }
}

/** A task whose body is on another thread: it is asked to stop, and waited for. */
class JobTask<T> implements Supervisor {
  private readonly admission: Admission;
  private readonly job: LazyJob<T>;
  private call: Call | undefined = undefined;
  private graceTimer: Timer | undefined = undefined;

  constructor(admission: Admission, job: LazyJob<T>) {
    this.admission = admission;
    this.job = job;
  }

  begin(node: TaskNode): void {
    this.call = this.job.start((outcome) => this.end(node, outcome));
    if (node.phase === Phase.Running) this.call.store(node, "a worker");
    this.holdSimulatedTime(node);
  }

  stopping(node: TaskNode): void {
    const { call } = this, { clock, grace } = node.env;
    if (call === undefined || node.phase !== Phase.Running) return;
    this.graceTimer = callLater(clock, grace, () => {
      node.addFailure(new GraceError(call.name, "running in its worker", [], grace), true);
      this.admission.dispatcher.abandon(call, undefined);
    });
    this.admission.cancel(call);
    this.holdSimulatedTime(node);
  }

  private holdSimulatedTime(node: TaskNode): void {
    observers.onRealWait?.(node, {
      get isPendable(): boolean {
        return node.phase === Phase.Running;
      },
    });
  }

  private end(node: TaskNode, outcome: Outcome): void {
    this.call?.clear();
    this.graceTimer?.cancel();
    node.endBody(outcome?.ok ? outcome.value : PENDING);
    if (outcome?.ok === false) node.fail(outcome.error);
    node.wake();
  }
}
