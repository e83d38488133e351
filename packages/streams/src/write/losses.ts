/** Output that is not known to have arrived. It must not refer to its writer. */
export interface Debt {
  /** Whether the writer took the bytes, or refused them in writes that nobody has waited for. */
  readonly kind: "accepted" | "refused";
  bytes: number;
  isPrinted: boolean;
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
const unheard = new FinalizationRegistry<Debt>(print);
let isWatchingExit = false;

/**
 * Makes the record of what `writer` owes. While it is `owed`, the loss is printed, and the exit code set, if the writer is
 * collected or the program runs off its end, since no call is then left to throw it from.
 */
export function debtOf(writer: object, kind: Debt["kind"]): Debt {
  const debt = { kind, bytes: 0, isPrinted: false, cause: undefined };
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

/** The writes that one writer has refused since it last threw a refusal at anyone. */
export class Refusals {
  private readonly debt: Debt = debtOf(this, "refused");

  constructor(cause: string) {
    this.debt.cause = cause;
  }

  /** A program may never end, so the loss is also printed once nobody can wait for `write`. */
  add(write: object, bytes: number): void {
    const { debt } = this;
    if (debt.bytes === 0) unheard.register(write, debt, debt);
    debt.bytes += bytes;
    owed(debt);
  }

  /** Takes off the bytes of a write that was withdrawn, or by default all of them. */
  forgive(bytes: number = Infinity): void {
    const { debt } = this;
    debt.bytes = Math.max(debt.bytes - bytes, 0);
    if (debt.bytes > 0) return;
    unheard.unregister(debt);
    settled(debt);
  }
}

function report(debt: Debt): void {
  if (!debts.delete(debt)) return;
  if (host !== undefined) host.exitCode ||= 1;
  print(debt);
}

function print(debt: Debt): void {
  if (debt.isPrinted) return;
  debt.isPrinted = true;
  const lost = debt.kind === "accepted"
    ? `could not deliver at least ${debt.bytes} bytes that it had accepted`
    : `refused at least ${debt.bytes} bytes, in writes that nobody waited for`;
  const cause = debt.cause ?? "its sink never took them. Wait for close(), or call abort().";
  console.error(`A Writer ${lost}: ${cause}`);
}
