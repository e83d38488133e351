/** One NMEA 0183 sentence. */
export interface Sentence {
  /** Who sent it: "GP" for GPS, or "P" for a maker's own sentence. */
  readonly talker: string;
  /** What it is, such as "GGA". */
  readonly type: string;
  readonly fields: string[];
  /** Present if it came with no checksum. */
  readonly unchecked?: true;
}

/** A sentence, and its text as it stood on its line. */
export interface Found {
  readonly sentence: Sentence;
  readonly text: string;
}

/** Why a line, or a part of one, was skipped. */
export type Fault = "wrong checksum" | "no checksum" | "no sentence" | "lone part";

/** What a line holds. */
export interface Scan {
  readonly found: Found[];
  readonly fault: Fault | undefined;
  /** What follows the last checksum. */
  readonly rest: string;
}

const CHECKSUMS = /\*[\dA-Fa-f]{2}/g;
/** How a sentence begins. Amid other text, this tells it from a stray "$" or "!". */
const START = /[$!][A-Z][A-Z\d]{2,}[,*]/;
const AT_START = new RegExp(START, "y");
const WITHOUT_CHECKSUM = /[$!][A-Z][A-Z\d]{2,},(?:(?![$!*])[ -~])*$/;

/**
 * Finds the sentences on a line, whatever stands around them: tag blocks, time stamps, spaces,
 * binary noise or each other. `mayLackChecksum` admits one that ends the line without a checksum.
 * One with a wrong checksum, or half of one, is never admitted.
 */
export function scanLine(line: string, mayLackChecksum = false): Scan {
  const found: Found[] = [];
  let fault: Fault | undefined;
  let from = 0;
  for (const { 0: stated, index: star } of line.matchAll(CHECKSUMS)) {
    const start = findStart(line, from, star, parseInt(stated.slice(1), 16));
    const end = star + stated.length;
    if (start === undefined) {
      if (START.test(line.slice(from, end))) fault ??= "wrong checksum";
    } else {
      if (START.test(line.slice(from, start))) fault ??= "no checksum";
      found.push({ sentence: split(line.slice(start + 1, star)), text: line.slice(start, end) });
    }
    from = end;
  }
  const rest = line.slice(from);
  const text = mayLackChecksum ? WITHOUT_CHECKSUM.exec(rest.trimEnd())?.[0] : undefined;
  if (text !== undefined) {
    found.push({ sentence: { ...split(text.slice(1)), unchecked: true }, text });
  } else if (START.test(rest)) fault ??= rest.includes("*") ? "wrong checksum" : "no checksum";
  if (found.length === 0 && line.trim() !== "") fault ??= "no sentence";
  return { found, fault, rest };
}

/** Makes a whole line of the text that goes between "$" and "*". */
export function formatSentence(body: string): string {
  let sum = 0;
  for (let i = 0; i < body.length; i++) sum ^= body.charCodeAt(i);
  return `$${body}*${sum.toString(16).toUpperCase().padStart(2, "0")}\r\n`;
}

/** Looks back from `star`, over printable text, for the nearest start that gives `checksum`. */
function findStart(line: string, from: number, star: number, checksum: number): number | undefined {
  for (let at = star - 1, sum = 0; at >= from; at--) {
    const char = line[at];
    if (char < " " || char > "~") return undefined;
    if (sum === checksum && (char === "$" || char === "!") && at < star - 1) {
      AT_START.lastIndex = at;
      if (at === 0 || AT_START.test(line)) return at;
    }
    sum ^= line.charCodeAt(at);
  }
}

function split(body: string): Sentence {
  const [address, ...fields] = body.split(",");
  const talker = address.startsWith("P") ? "P" : address.slice(0, 2);
  return { talker, type: address.slice(talker.length), fields };
}
