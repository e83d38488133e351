// Made-up sentences of a satellite receiver, and their check.

/** How many sentences each fix has. */
export const SENTENCES = 6;
/** One fix in this many has a sentence that noise has spoilt. */
export const SPOILT_EVERY = 10;

function checksum(text: string, start: number, end: number): number {
  let sum = 0;
  for (let at = start; at < end; at++) sum ^= text.charCodeAt(at);
  return sum;
}

/** Whether a line, without its ending, is a sentence with the right checksum. */
export function isValid(line: string): boolean {
  const star = line.length - 3;
  return line[0] === "$" && line[star] === "*" &&
    checksum(line, 1, star) === parseInt(line.slice(star + 1), 16);
}

/** What a receiver sends in one second. */
export function fix(second: number): string {
  const time = `${101500 + second % 60}.00`;
  const place = `47${12 + second % 40}.3051,N,00833.${1000 + second % 9000},E`;
  const text = [
    `GPRMC,${time},A,${place},5.21,84.4,150326,,,A`,
    `GPGGA,${time},${place},1,08,0.94,412.6,M,47.3,M,,`,
    "GPGSA,A,3,02,05,11,14,19,23,27,31,,,,,1.71,0.94,1.43",
    "GPGSV,2,1,08,02,61,291,44,05,22,048,38,11,47,133,41,14,09,322,30",
    "GPGSV,2,2,08,19,35,204,42,23,74,077,46,27,15,169,35,31,28,255,39",
    "GPVTG,84.4,T,,M,5.21,N,9.65,K,A",
  ].map((body) => {
    const sum = checksum(body, 0, body.length).toString(16).toUpperCase().padStart(2, "0");
    return `$${body}*${sum}\r\n`;
  }).join("");
  return second % SPOILT_EVERY === 0 ? text.replace(",N,", ",S,") : text;
}
