import { spawnSync } from "node:child_process";

/** Runs a program to its end and gives its output, or throws with what it printed. */
export function command(
  program: string,
  args: string[],
  options: { cwd?: string; input?: string } = {},
): string {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    ...options,
    encoding: "utf8",
  });
  if (error) throw notInstalled(program, error);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

export function notInstalled(program: string, cause: Error): Error {
  return new Error(`Cannot start ${program}. Run packages/hal/test/kernel/install.sh as root.`, {
    cause,
  });
}
