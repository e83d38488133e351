import { type Clock, type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { type Guard, Mutex } from "@pendant/sync";
import { closedError } from "../errors.ts";
import { Closing } from "./lifetime.ts";

/** Work on a bus. It yields after putting a transfer on the wire, and resumes when that is over. */
export type Steps<T> = Generator<void, T, void>;

/** What carries one transfer at a time: a kernel driver, or a simulation. */
export interface Wire {
  /** The name by which errors know the device. */
  readonly path: string;
  /** Gets ready for the first transfer. */
  start(): Steps<void>;
  /** Finishes once no transfer is running and, after `close`, everything is released. */
  idle(clock: Clock): Future<void>;
  /** Releases the device as soon as no transfer is running. */
  close(): void;
}

/** Gives tasks the wire in turn, each for all the steps of one operation. */
export class SharedBus {
  /** What the turns are for. */
  readonly wire: Wire;
  /** Held for the length of a turn. */
  readonly turns: Mutex = new Mutex();
  /** Whether `close` has been called. */
  isClosed = false;

  /** Takes charge of `wire`. */
  constructor(wire: Wire) {
    this.wire = wire;
  }

  /** Runs `steps` in their turn. Dropped, it starts nothing more, and what is running runs on. */
  run<T>(operation: string, steps: Steps<T>): Future<T> {
    return new Turn(this, operation, steps);
  }

  /** Refuses every turn that has not begun. */
  close(): Future<void> {
    if (!this.isClosed) this.wire.close();
    this.isClosed = true;
    return new Closing((clock) => this.wire.idle(clock));
  }
}

class Turn<T> extends Future<T> {
  private readonly bus: SharedBus;
  private readonly operation: string;
  private readonly steps: Steps<T>;
  private locking: Future<Guard> | undefined = undefined;
  private guard: Guard | undefined = undefined;
  private idle: Future<void> | undefined = undefined;
  private hasBegun = false;

  constructor(bus: SharedBus, operation: string, steps: Steps<T>) {
    super();
    this.bus = bus;
    this.operation = operation;
    this.steps = steps;
  }

  protected poll(cx: Context): Poll<T> {
    const { bus } = this;
    if (bus.isClosed && !this.hasBegun) throw closedError(this.operation, bus.wire.path);
    if (this.guard === undefined) {
      const guard = (this.locking ??= bus.turns.lock()).pend(cx);
      if (guard === PENDING) return PENDING;
      this.guard = guard;
    }
    // The first wait is for a transfer that a dropped turn left running.
    while ((this.idle ??= bus.wire.idle(cx.clock)).pend(cx) !== PENDING) {
      this.idle = undefined;
      this.hasBegun = true;
      const step = this.steps.next();
      if (step.done) {
        this.guard.unlock();
        return step.value;
      }
    }
    return PENDING;
  }

  protected override abandon(): void {
    this.locking?.drop();
    this.idle?.drop();
    this.guard?.unlock();
  }
}
