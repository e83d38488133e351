/** Accepted bytes that are not known to have arrived. It must not refer to their writer. */
export interface Debt {
  bytes: number;
  /** Why they never will. It is text because an error's stack frames can refer to the writer. */
  cause: string | undefined;
}

interface Host {
  exitCode?: unknown;
  on?(event: "beforeExit", listener: () => void): unknown;
}

const host = (globalThis as { process?: Host }).process;
const debts = new Set<Debt>();
const collected = new FinalizationRegistry<Debt>(report);
let isWatchingExit = false;

/**
 * Makes the record of what `writer` owes. While it is `owed`, the loss is printed, and the exit code set, if the writer is
 * collected or the program runs off its end, since no call is then left to throw it from.
 */
export function debtOf(writer: object): Debt {
  const debt = { bytes: 0, cause: undefined };
  collected.register(writer, debt);
  if (!isWatchingExit) host?.on?.("beforeExit", () => debts.forEach(report));
  isWatchingExit = true;
  return debt;
}

export function owed(debt: Debt): void {
  debts.add(debt);
}

export function settled(debt: Debt): void {
  debts.delete(debt);
}

function report(debt: Debt): void {
  if (!debts.delete(debt)) return;
  if (host !== undefined) host.exitCode ||= 1;
  const lost = `A Writer could not deliver at least ${debt.bytes} bytes that it had accepted`;
  if (debt.cause !== undefined) console.error(`${lost}: ${debt.cause}`);
  else console.error(`${lost}: its sink never took them. Wait for close(), or call abort().`);
}
