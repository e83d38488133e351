// The jobs of every pool. Each takes one argument, which is all that the peers pass.
export const add = ({ a, b }) => a + b;

export const echo = (value) => value;

export function hash(rounds) {
  let state = 1;
  for (let i = 0; i < rounds; i++) state = Math.imul(state, 31) + i | 0;
  return state;
}
