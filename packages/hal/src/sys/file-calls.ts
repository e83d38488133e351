import type { Sys } from "./sys.ts";

/** A call on one file. A list of them ends at the first that fails, unless that is optional. */
export type FileCall =
  | { readonly name: "open"; readonly path: string; readonly flags: number }
  | { readonly name: "flock"; readonly operation: number }
  | {
    readonly name: "ioctl";
    readonly request: number;
    readonly argument: Uint8Array | number;
    readonly isOptional?: boolean;
    /** The `-errno` to fail with, if the kernel's answer is not zero. */
    readonly failIfSet?: number;
  };

/** System calls that have been started. They go on only while `finish` is called now and then. */
export interface Job {
  /** Whether it has not begun, because the thread for it is still starting. */
  readonly isWaitingForThread?: boolean;
  /** Once it has ended, gives the result or `-errno` of each call that was made. */
  finish(): number[] | undefined;
  /** Cuts short the call in progress, if it is in a wait that allows it. */
  interrupt(): void;
}

/** A job that was done on the spot. */
export function finishedJob(results: number[]): Job {
  return { finish: () => results, interrupt(): void {} };
}

/**
 * Makes the calls on `fd`, or on the file that the first one opens. A worker runs this function's
 * text, so it must refer to nothing outside itself.
 */
export function makeCalls(
  sys: Pick<Sys, "open" | "flock" | "ioctl">,
  fd: number,
  calls: readonly FileCall[],
): number[] {
  const results: number[] = [];
  for (const call of calls) {
    let result: number;
    if (call.name === "open") result = fd = sys.open(call.path, call.flags);
    else if (call.name === "flock") result = sys.flock(fd, call.operation);
    else {
      result = sys.ioctl(fd, call.request, call.argument);
      if (call.failIfSet && (call.argument as Uint8Array).some(Boolean)) result = call.failIfSet;
    }
    results.push(result);
    if (result < 0 && !(call.name === "ioctl" && call.isOptional)) break;
  }
  return results;
}
