import { type Context, type FutureCore, FutureList } from "@pendant/futures";
import { Relay } from "../bus/relay.ts";
import { EDGE_CAPACITY, type LineEvent } from "./driver.ts";
import type { LineRequest } from "./request.ts";
import type { Edge, EdgeKind } from "./types.ts";

/** The edges that have left the driver but not yet been taken, and the futures that want more. */
export class EdgeBuffer {
  /** How many of each kind have left the driver. */
  readonly seen: Record<EdgeKind, number> = { rising: 0, falling: 0 };
  private readonly request: LineRequest;
  private readonly edges: { -readonly [Key in keyof Edge]: Edge[Key] }[] = [];
  private readonly waiters = new FutureList();
  /** A driver wakes one task, and any number may wait here. */
  private readonly relay = new Relay(() => this.waiters.resolveAll());
  /** The driver's sequence number, up to which every edge has been received or counted as lost. */
  private accounted = 0;
  /** Whether the driver had edges when last asked, and so may have more. */
  private mayHaveMore = false;

  constructor(request: LineRequest) {
    this.request = request;
    request.onRelease.push(() => {
      this.edges.length = 0;
      this.waiters.resolveAll();
    });
  }

  /** Takes the oldest edge of a kind and drops those before it, or else takes nothing. */
  take(kind?: EdgeKind): Edge | undefined {
    let index = this.indexOf(kind);
    if (index < 0) {
      this.fill();
      index = this.indexOf(kind);
    }
    if (index < 0) return undefined;
    this.dropOldest(index, 0);
    return this.edges.shift();
  }

  clear(): void {
    this.fill();
    this.edges.length = 0;
  }

  /** Brings in what the driver holds. */
  fill(): void {
    const events = this.request.takeEvents();
    this.mayHaveMore = events.length > 0;
    if (events.length === 0) return;
    let lost = this.account(events);
    for (const { kind, offset, timestamp } of events) {
      this.edges.push({ kind, line: this.request.lines.get(offset)!, timestamp, lost });
      this.seen[kind]++;
      lost = 0;
    }
    this.dropOldest(this.edges.length - EDGE_CAPACITY, 1);
    // The driver will not announce what has just been taken from it.
    this.waiters.resolveAll();
  }

  /** Wakes the task when there may be more. Call it just after `fill`, or a `take` that failed. */
  wait(core: FutureCore, cx: Context, reason: string): void {
    if (this.mayHaveMore) return cx.wake();
    this.waiters.push(core);
    core.store(cx, reason);
    this.request.driver.wait(this.relay, reason);
  }

  stopWaiting(core: FutureCore): void {
    core.reset();
    if (this.waiters.isEmpty) this.request.driver.cancel();
  }

  private indexOf(kind: EdgeKind | undefined): number {
    return this.edges.findIndex((edge) => kind === undefined || edge.kind === kind);
  }

  /** Each dropped edge adds `weight`, and whatever was lost before it, to the next one's `lost`. */
  private dropOldest(count: number, weight: number): void {
    if (count <= 0) return;
    for (const { lost } of this.edges.splice(0, count)) this.edges[0].lost += lost + weight;
  }

  /**
   * Sorts `events`, and gives how many were lost before them. Each line's edges are queued by its
   * own kernel thread, so one can overtake another: a gap is a loss only if the buffer was full.
   */
  private account(events: LineEvent[]): number {
    const ahead = (event: LineEvent): number => (event.sequence - this.accounted) | 0;
    events.sort((a, b) => ahead(a) - ahead(b));
    const gap = ahead(events.at(-1)!) - events.length;
    const lost = events.length < EDGE_CAPACITY ? 0 : Math.max(gap, 0);
    this.accounted = (this.accounted + events.length + lost) >>> 0;
    return lost;
  }
}
