import { EDGE_CAPACITY, type LineEvent } from "./driver.ts";
import type { Edge, EdgeKind, GpioLine } from "./types.ts";

/** The edges that have left the driver but not yet been taken. */
export class EdgeBuffer {
  /** How many of each kind have been added. */
  readonly seen: Record<EdgeKind, number> = { rising: 0, falling: 0 };
  private readonly edges: { -readonly [Key in keyof Edge]: Edge[Key] }[] = [];
  /** The driver's sequence number, up to which every edge has been received or counted as lost. */
  private accounted = 0;

  /** Takes the oldest edge of a kind and drops those before it, or else takes nothing. */
  take(kind?: EdgeKind): Edge | undefined {
    const index = this.edges.findIndex((edge) => kind === undefined || edge.kind === kind);
    if (index < 0) return undefined;
    this.dropOldest(index, 0);
    return this.edges.shift();
  }

  /** Makes an edge that was taken the oldest again. */
  giveBack(edge: Edge): void {
    this.edges.unshift({ ...edge });
  }

  clear(): void {
    this.edges.length = 0;
  }

  /** Adds one read's events, of which there must be some. `lines` names their offsets. */
  add(events: LineEvent[], lines: ReadonlyMap<number, GpioLine>): void {
    let lost = this.countLost(events);
    for (const { kind, offset, timestamp } of events) {
      this.edges.push({ kind, line: lines.get(offset)!, timestamp, lost });
      this.seen[kind]++;
      lost = 0;
    }
    this.dropOldest(this.edges.length - EDGE_CAPACITY, 1);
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
  private countLost(events: LineEvent[]): number {
    const ahead = (event: LineEvent): number => (event.sequence - this.accounted) | 0;
    events.sort((a, b) => ahead(a) - ahead(b));
    const gap = ahead(events.at(-1)!) - events.length;
    const lost = events.length < EDGE_CAPACITY ? 0 : Math.max(gap, 0);
    this.accounted = (this.accounted + events.length + lost) >>> 0;
    return lost;
  }
}
