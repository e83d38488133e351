import process from "node:process";

const reports = new Set<() => void>();
const holders = new FinalizationRegistry<() => void>(deliver);

/**
 * Gives `error` to `onError` once nobody can take it from `holder`: when that is collected, or the
 * process ends. Gives the function that calls this off.
 */
export function unlessHeard(
  holder: object,
  error: unknown,
  onError: (error: unknown) => void,
): () => void {
  const report = (): void => onError(error);
  if (reports.size === 0) process.on("exit", deliverAll);
  reports.add(report);
  holders.register(holder, report, report);
  return () => void forget(report);
}

function forget(report: () => void): boolean {
  holders.unregister(report);
  const wasDue = reports.delete(report);
  if (wasDue && reports.size === 0) process.off("exit", deliverAll);
  return wasDue;
}

function deliver(report: () => void): void {
  if (forget(report)) report();
}

function deliverAll(): void {
  reports.forEach(deliver);
}
