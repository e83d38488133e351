// NMEA 2000 messages from CAN frames. One of more than eight bytes comes as a "fast packet": a row of
// frames, each of which starts with three bits that name the row and five that count its frames.
import type { CanFrame } from "@pendant/hal";

/** One whole message. */
export interface Message {
  readonly priority: number;
  /** The parameter group number, which says what the data means. */
  readonly pgn: number;
  readonly source: number;
  /** 255 for everybody. */
  readonly destination: number;
  readonly data: Uint8Array;
}

/** Nothing in a frame says that it is part of a fast packet. Add the groups that you need. */
const FAST_PGNS = new Set([
  ...[126208, 126464, 126720, 126996, 126998], // management, and a product's details
  ...[127237, 127489, 127506, 128275], // steering, engine, battery, log
  ...[129029, 129284, 129285, 129540], // position, route, satellites
  ...[129038, 129039, 129040, 129041, 129793, 129794, 129809, 129810], // AIS
]);
const [FIRST_PROPRIETARY_FAST, LAST_PROPRIETARY_FAST] = [130816, 131071];
/** The first frame has six bytes of the message, and each of the other 31 has seven. */
const [IN_FIRST, IN_OTHERS, MAX_LENGTH] = [6, 7, 223];
const MAX_PARTIAL = 256;
/** After so many milliseconds, a frame is taken to belong to another message. */
const MAX_GAP = 750;

interface Unfinished {
  readonly data: Uint8Array;
  /** The first byte of the frame that must come next. */
  next: number;
  filled: number;
  heardAt: number;
}

/** Joins fast packets. It drops one that has a frame missing, and holds a bounded number. */
export class Assembler {
  private readonly partials = new Map<number, Unfinished>();

  /** Gives the message that `frame` completes, if any. */
  add(frame: CanFrame): Message | undefined {
    if (!frame.extended || frame.remote || frame.fd) return undefined;
    // The rest of one row could otherwise be joined to the start of another.
    if (frame.lost > 0) this.partials.clear();
    const { id } = frame;
    // Below 240, the group's last byte is an address.
    const isAddressed = (id >> 16 & 0xff) < 240;
    const pgn = id >> 8 & (isAddressed ? 0x3ff00 : 0x3ffff);
    const isFast = FAST_PGNS.has(pgn) ||
      pgn >= FIRST_PROPRIETARY_FAST && pgn <= LAST_PROPRIETARY_FAST;
    const data = isFast ? this.join(frame) : frame.data;
    const destination = isAddressed ? id >> 8 & 0xff : 255;
    return data && { priority: id >> 26, pgn, source: id & 0xff, destination, data };
  }

  private join({ id, data, timestamp }: CanFrame): Uint8Array | undefined {
    const { partials } = this;
    // A sender may have several rows of one group under way.
    const key = id * 8 + (data[0] >> 5);
    const isFirst = (data[0] & 0x1f) === 0;
    const partial = isFirst && data[1] <= MAX_LENGTH
      ? { data: new Uint8Array(data[1]), next: data[0], filled: 0, heardAt: timestamp }
      : partials.get(key);
    partials.delete(key);
    if (
      partial === undefined || partial.next !== data[0] || timestamp - partial.heardAt > MAX_GAP
    ) return undefined;
    const wanted = Math.min(isFirst ? IN_FIRST : IN_OTHERS, partial.data.length - partial.filled);
    const piece = data.subarray(isFirst ? 2 : 1).subarray(0, wanted);
    if (piece.length < wanted) return undefined;
    partial.data.set(piece, partial.filled);
    partial.filled += wanted;
    if (partial.filled === partial.data.length) return partial.data;
    partial.next++;
    partial.heardAt = timestamp;
    partials.set(key, partial);
    if (partials.size > MAX_PARTIAL) partials.delete(partials.keys().next().value!);
  }
}
