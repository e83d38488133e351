// What both serial programs do with a sentence.
import process from "node:process";

/**
 * Gives the function that takes one receiver's sentences. At the end of each fix it prints the
 * receiver's number, how many of its sentences had the right checksum, and its longitude.
 * @param {number} receiver
 * @returns {(sentence: string) => void}
 */
export function trackFixes(receiver) {
  let [valid, longitude] = [0, ""];
  return (sentence) => {
    const star = sentence.length - 3;
    let sum = 0;
    for (let at = 1; at < star; at++) sum ^= sentence.charCodeAt(at);
    if (sum !== parseInt(sentence.slice(star + 1), 16)) return;
    valid++;
    if (sentence.startsWith("$GPGGA")) longitude = sentence.split(",", 5)[4];
    if (sentence.startsWith("$GPVTG")) process.stdout.write(`${receiver} ${valid} ${longitude}\n`);
  };
}
