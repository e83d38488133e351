/** One NMEA 0183 sentence. */
export interface Sentence {
  /** Who sent it: "GP" for GPS, or "P" for a maker's own sentence. */
  readonly talker: string;
  /** What it is, such as "GGA". */
  readonly type: string;
  readonly fields: string[];
}

const FORM = /^[$!]([ -~]+)\*([\dA-Fa-f]{2})$/;

/** Gives the sentence that a line holds, or `undefined` if its form or checksum is wrong. */
export function parseSentence(line: string): Sentence | undefined {
  const [, body, stated] = FORM.exec(line) ?? [];
  if (body === undefined || checksum(body) !== parseInt(stated, 16)) return undefined;
  const [address, ...fields] = body.split(",");
  const talker = address.startsWith("P") ? "P" : address.slice(0, 2);
  return { talker, type: address.slice(talker.length), fields };
}

/** Makes a whole line of the text that goes between "$" and "*". */
export function formatSentence(body: string): string {
  return `$${body}*${checksum(body).toString(16).toUpperCase().padStart(2, "0")}\r\n`;
}

function checksum(body: string): number {
  let sum = 0;
  for (let i = 0; i < body.length; i++) sum ^= body.charCodeAt(i);
  return sum;
}
