import {
  CallbackContext,
  checkChoice,
  EMPTY,
  type Future,
  FutureList,
  iterate,
  PENDING,
  type Poll,
  type Sequence,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { EdgeBuffer } from "./edge-buffer.ts";
import { Lines } from "./lines.ts";
import { checkLevel } from "./settings.ts";
import type { DigitalInput, DigitalInputs, Edge, EdgeKind, EdgeSource, Level } from "./types.ts";

abstract class InputLines extends Lines implements EdgeSource {
  protected readonly buffer: EdgeBuffer = new EdgeBuffer();
  protected readonly names: string = [...this.request.lines.values()].join(", ");
  private readonly waiters = new FutureList();
  /** A driver wakes one context, and any number of tasks may wait here. */
  private readonly cx = new CallbackContext(this.names, () => {
    this.mayHaveMore = true;
    this.waiters.resolveAll();
  });
  /** Whether the driver had edges when last asked, or has woken `cx` since. */
  private mayHaveMore = false;

  waitForEdge(kind?: EdgeKind): Future<Edge> {
    this.checkDetects(kind);
    const giveBack = (edge: Edge): void => {
      this.buffer.giveBack(edge);
      this.waiters.resolveAll();
    };
    return this.wait(`an edge on line ${this.names}`, () => this.take(kind) ?? PENDING, giveBack);
  }

  tryEdge(): Edge | undefined {
    this.checkDetects();
    return this.take();
  }

  edges(): Sequence<Edge> {
    // It has no `close`: the lines belong to whoever requested them.
    const edges: Sequence<Edge> = {
      receive: () => this.waitForEdge(),
      tryReceive: () => this.tryEdge() ?? EMPTY,
      [Symbol.asyncIterator]: () => iterate(edges),
    };
    return edges;
  }

  discardEdges(): void {
    this.checkDetects();
    this.fill();
    this.buffer.clear();
  }

  override close(): Future<void> {
    this.buffer.clear();
    this.waiters.resolveAll();
    return super.close();
  }

  /** Tries `attempt` whenever edges may have come. It must `fill` before it gives `PENDING`. */
  protected wait<T>(
    reason: string,
    attempt: () => Poll<T>,
    giveBack?: (item: T) => void,
  ): Future<T> {
    const { waiters, request: { driver } } = this;
    return waitUntil<T>({
      waiters,
      reason,
      giveBack,
      check: (_, cx) => {
        const value = attempt();
        if (!isPending(value)) return value;
        if (!this.mayHaveMore) driver.wait(this.cx, reason);
        // A wake that comes during the check finds this waiter in no list yet.
        if (this.mayHaveMore) cx.wake();
        return PENDING;
      },
      left: () => waiters.isEmpty && driver.cancel(),
    });
  }

  /** Moves the driver's edges into the buffer. */
  protected fill(): void {
    const events = this.call("watch a line of", (driver) => driver.takeEvents());
    this.mayHaveMore = events.length > 0;
    if (events.length === 0) return;
    this.buffer.add(events, this.request.lines);
    // The driver will not announce what has just been taken from it.
    this.waiters.resolveAll();
  }

  private take(kind?: EdgeKind): Edge | undefined {
    const edge = this.buffer.take(kind);
    if (edge !== undefined) return edge;
    this.fill();
    return this.buffer.take(kind);
  }

  /** Refuses a wait that could never end. */
  protected checkDetects(kind?: EdgeKind): void {
    if (kind !== undefined) checkChoice(kind, "An edge", ["rising", "falling"]);
    const { edges } = this.request.settings;
    if (edges === "both" || (edges !== "none" && (kind ?? edges) === edges)) return;
    throw new UsageError(
      `Line ${this.names} was requested with edges: "${edges}", so no ${kind ?? "such"} edge ` +
        'would ever come. Request it with edges: "both".',
    );
  }
}

/** The one `DigitalInput`, over a real or a simulated chip. */
export class Input extends InputLines implements DigitalInput {
  read(): boolean {
    return this.levels()[0];
  }

  waitForLevel(level: Level): Future<void> {
    const wanted = checkLevel(level);
    const kind = wanted ? "rising" : "falling";
    this.checkDetects(kind);
    const { buffer } = this;
    let seenAtStart: number | undefined;
    return this.wait(`line ${this.names} to be ${wanted}`, () => {
      this.fill();
      seenAtStart ??= buffer.seen[kind];
      return buffer.seen[kind] > seenAtStart || this.read() === wanted ? undefined : PENDING;
    });
  }
}

/** The one `DigitalInputs`, over a real or a simulated chip. */
export class Inputs extends InputLines implements DigitalInputs {
  read(): boolean[] {
    return this.levels();
  }
}
