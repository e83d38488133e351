// The jobs of every pool. Each takes one argument, which is all that the peers pass.
export const add = ({ a, b }) => a + b;

export const echo = (value) => value;
