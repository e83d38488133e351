import process from "node:process";

/** Ends a check: prints its problems, and fails if it has any or looked at nothing. */
export function report(count: number, things: string, problems: readonly string[]): void {
  for (const problem of problems) console.error(problem);
  console.log(`Checked ${count} ${things}; problems: ${problems.length}.`);
  if (count === 0 || problems.length > 0) process.exitCode = 1;
}
