import type { Found } from "./nmea.ts";

/** How many messages can be unfinished at once. Past that the oldest is given up. */
const MAX_UNFINISHED = 256;

/**
 * Holds the parts of an AIS message until the last has come. A plotter joins parts by a one-digit
 * id that every receiver counts for itself, so those of two sources must never be interleaved.
 */
export class AisParts {
  private readonly unfinished = new Map<string, Found[]>();
  private readonly onLoss: () => void;

  /** `onLoss` is told of each part whose message will never be whole. */
  constructor(onLoss: () => void) {
    this.onLoss = onLoss;
  }

  /** Gives what may be passed on now: any other sentence, or all the parts of one message. */
  add(found: Found, sender = ""): Found[] {
    const { talker, type, fields: [count, number, id, channel] } = found.sentence;
    if (!/^VD[MO]$/.test(type) || !/^[2-9]$/.test(count)) return [found];
    const key = [sender, talker, type, count, id, channel].join();
    if (number === "1") this.giveUp(key);
    const parts = this.unfinished.get(key) ?? [];
    this.unfinished.set(key, parts);
    if (parts.push(found) !== Number(number)) this.giveUp(key);
    else if (number === count) return this.unfinished.delete(key), parts;
    if (this.unfinished.size > MAX_UNFINISHED) this.giveUp(this.unfinished.keys().next().value!);
    return [];
  }

  /** Gives up every unfinished message. */
  clear(): void {
    for (const key of this.unfinished.keys()) this.giveUp(key);
  }

  private giveUp(key: string): void {
    this.unfinished.get(key)?.forEach(() => this.onLoss());
    this.unfinished.delete(key);
  }
}
