/** A repeatable stand-in for `Math.random`: a counter, passed through a 32-bit mixing function. */
export function seededRandom(seed: number): () => number {
  let counter = mix(mix(seed) + Math.floor(seed / 2 ** 32));
  return () => mix(counter = (counter + 0x9e3779b9) | 0) / 2 ** 32;
}

function mix(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}
