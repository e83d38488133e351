import type { EventEmitter } from "node:events";
import { checkOptions, discard, UsageError } from "@pendant/futures";
import type { Scope } from "../scope.ts";
import { checkScope, Feed } from "./feed.ts";
import type { TaskSequence } from "./sequence.ts";

const DEFAULT_CAPACITY = 1024;

// deno-lint-ignore no-explicit-any -- nothing narrower fits the listeners of every emitter
type Listener = (...args: any[]) => void;

/** An `EventTarget`, or an emitter in Node's style. One that is both is used as a target. */
export type EventsSource =
  | {
    addEventListener(type: string, listener: Listener): unknown;
    removeEventListener(type: string, listener: Listener): unknown;
  }
  | {
    on(type: string, listener: Listener): unknown;
    removeListener(type: string, listener: Listener): unknown;
  };

/** The first argument of the listeners of `Type`, as far as the type of `Source` tells. */
export type EventOf<Source, Type> = Source extends { addEventListener: unknown } ? Event
  : Source extends EventEmitter<infer Events>
    ? Type extends keyof Events ? Events[Type] extends [infer First, ...unknown[]] ? First : unknown
    : unknown
  : unknown;

/** Settings of `fromEvents`. */
export interface EventOptions<T> {
  /** How many events may wait to be received. 1,024 by default. */
  readonly capacity?: number;
  /** Makes the item from a listener's arguments. By default it is the first of them. */
  readonly pick?: (...args: Parameters<Listener>) => T;
  /** The events that end the sequence, such as `"close"`. */
  readonly endOn?: readonly string[];
  /** The events that fail it. By default `"error"`, unless that is the event being received. */
  readonly failOn?: readonly string[];
  /** Takes each item that finds the buffer full, so that the sequence goes on without it. */
  readonly onOverflow?: (item: T) => void;
}

/**
 * Events came faster than they were received from `fromEvents`, and one was lost.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { EventEmitter } from "node:events";
 * import { fromEvents, OverflowError, Scope } from "@pendant/task";
 *
 * await using s = new Scope();
 * const button = new EventEmitter();
 * const presses = fromEvents<number>(s, button, "press", { capacity: 1 });
 * button.emit("press", 1);
 * button.emit("press", 2);
 * assert.equal(await presses.receive(), 1);
 * await assert.rejects(async () => await presses.receive(), OverflowError);
 * ```
 */
export class OverflowError extends Error {
  override name = "OverflowError";

  /** Describes a full buffer of `capacity` events of one `type`. */
  constructor(type: string, capacity: number) {
    super(
      `More than ${capacity} "${type}" events were waiting to be received. Receive them faster, ` +
        "raise `capacity`, or give `onOverflow` to go on without the excess.",
    );
  }
}

/**
 * Returns a sequence of the events of one type, and starts to listen at once. Its listeners are
 * removed when it ends or is closed, and at the latest when the scope ends.
 *
 * The items have the type that an `EventEmitter<Events>` declares. For any other emitter, a
 * subclass included, give the type yourself, as in `fromEvents<number>(…)`.
 *
 * An emitter cannot be made to wait. So when the buffer is full, the sequence fails with
 * `OverflowError` after the buffered events, unless there is an `onOverflow`. A failure that nobody
 * receives fails the scope.
 *
 * Cancel safety: a cancelled receive takes nothing. Items that are never received are disposed if
 * they are Pendant's resources.
 * @throws {UsageError} if the scope has closed, `source` has no events, or the capacity is not a
 * whole number above 0.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { EventEmitter } from "node:events";
 * import { fromEvents, Scope } from "@pendant/task";
 *
 * await using s = new Scope();
 * const sensor = new EventEmitter<{ reading: [celsius: number] }>();
 * const readings = fromEvents(s, sensor, "reading");
 * sensor.emit("reading", 21.5);
 * assert.equal(await readings.receive(), 21.5);
 * ```
 */
export function fromEvents<
  Source extends EventsSource,
  Type extends string,
  T = EventOf<Source, Type>,
>(
  scope: Scope,
  source: Source,
  type: Type,
  options?: EventOptions<T>,
): TaskSequence<T>;
/** The same, with the type of the items given. */
export function fromEvents<T>(
  scope: Scope,
  source: EventsSource,
  type: string,
  options?: EventOptions<T>,
): TaskSequence<T>;
export function fromEvents<T>(
  scope: Scope,
  source: EventsSource,
  type: string,
  options: EventOptions<T> = {},
): TaskSequence<T> {
  const { capacity = DEFAULT_CAPACITY, pick = (first: T): T => first, onOverflow } = options;
  const { endOn = [], failOn = type === "error" ? [] : ["error"] } = options;
  checkScope("fromEvents", scope);
  checkOptions(options, ["capacity", "pick", "endOn", "failOn", "onOverflow"], "fromEvents");
  if (!Array.isArray(endOn) || !Array.isArray(failOn)) {
    throw new UsageError('endOn and failOn are lists of event names, such as ["close"].');
  }
  const listen = listenerAdder(source);
  const feed = new Feed<T>(capacity);
  const removers: (() => void)[] = [];

  function deliver(item: T): void {
    if (feed.sender.trySend(item)) return;
    if (onOverflow !== undefined) return onOverflow(item);
    discard(item);
    throw new OverflowError(type, capacity);
  }

  const receiver = feed.start(scope, {
    name: `${type} events`,
    release: () => removers.splice(0).forEach((remove) => remove()),
  });
  removers.push(listen(type, (...args) => {
    try {
      if (!feed.sender.isClosed) deliver(feed.own(pick(...args as [T])));
    } catch (error) {
      feed.fail(error);
    }
  }));
  for (const name of endOn) removers.push(listen(name, () => feed.end()));
  for (const name of failOn) {
    removers.push(listen(name, (event) => feed.fail(toError(name, event))));
  }
  return receiver;
}

/** Gives a function that adds a listener, and in turn gives the function that removes it. */
function listenerAdder(source: EventsSource): (type: string, listener: Listener) => () => void {
  const members = Object(source);
  const [add, remove] = "addEventListener" in members
    ? ["addEventListener", "removeEventListener"]
    : ["on", "removeListener"];
  if (typeof members[add] !== "function" || typeof members[remove] !== "function") {
    throw new UsageError(
      "fromEvents needs an EventTarget, or an emitter with on and removeListener.",
    );
  }
  return (type, listener) => {
    members[add](type, listener);
    return () => members[remove](type, listener);
  };
}

function toError(type: string, event: unknown): unknown {
  if (event instanceof Error) return event;
  const carried = (event as { error?: unknown } | undefined)?.error;
  return carried ?? new Error(`The source sent the event "${type}"`, { cause: event });
}
