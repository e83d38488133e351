// Deno polls sockets only now and then while immediates keep coming, so one is not a whole turn.
const IMMEDIATES_PER_TURN = "Deno" in globalThis ? 64 : 1;

/** Hosts fire a timer with a longer delay at once. */
export const MAX_HOST_DELAY_MS: number = 2 ** 31 - 1;

/** Calls back from the host's event loop. Browsers have no `setImmediate`. */
export const soon: (callback: () => void) => unknown = globalThis.setImmediate ??
  ((callback: () => void) => setTimeout(callback));

/** Called from `soon`: calls back once the host has also had the chance to deliver its I/O. */
export function completeHostTurn(callback: () => void): void {
  let left = IMMEDIATES_PER_TURN;
  const hop = (): unknown => --left > 0 ? soon(hop) : callback();
  hop();
}
