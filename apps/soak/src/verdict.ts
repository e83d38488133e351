/** What the process held at a moment when no port, connection or child was open. */
export interface Sample {
  /** Live JavaScript objects, in bytes. */
  readonly heap: number;
  /** What the engine has set aside for them. It is shown but not judged. */
  readonly reserved: number;
  /** What those objects hold outside the heap, such as their byte buffers. */
  readonly external: number;
  readonly descriptors: number;
  readonly threads: number;
  /** Child processes, zombies included. */
  readonly children: number;
  /** Resident memory, in bytes. It is shown but not judged, since allocators keep what is freed. */
  readonly resident: number;
}

/** What has happened so far. */
export class Tally {
  /** Bytes that a writer accepted. */
  sent = 0;
  /** Bytes that were read, each compared with the byte that was sent. */
  received = 0;
  /** Bytes that were on their way when a port, socket or child was cut off. */
  cutOff = 0;
  /** Bytes for which a worker gave the right checksum. */
  summed = 0;
  cleanEnds = 0;
  unplugs = 0;
  readTimeouts = 0;
  writeTimeouts = 0;
  cancels = 0;
  crashes = 0;
  socketsOpened = 0;
  socketsClosed = 0;
  socketEnds = 0;
  socketAborts = 0;
  droppedConnects = 0;
  processesStarted = 0;
  processesReaped = 0;
  processExits = 0;
  processCancels = 0;
}

/** What the program prints when it has stopped. */
export interface Outcome {
  readonly tally: Tally;
  readonly samples: Sample[];
}

/** The least number of samples that can show a trend. */
export const ENOUGH_SAMPLES = 8;

/** Compiled code still grows a little after the warm-up, and the runtimes start threads lazily. */
const SLACK = { heap: 1_000_000, external: 1_000_000, descriptors: 0, threads: 2 };

/** The median of a resource in each of some equal parts of the run. */
export function levels(samples: Sample[], resource: keyof Sample, parts: number): number[] {
  const values = samples.map((sample) => sample[resource]);
  const startOf = (part: number): number => Math.floor(part * values.length / parts);
  return Array.from({ length: parts }, (_, part) => {
    const sorted = values.slice(startOf(part), startOf(part + 1)).sort((a, b) => a - b);
    return sorted[sorted.length >> 1];
  });
}

/** Gives what is wrong with a run: nothing, if it passed. */
export function faultsOf({ tally, samples }: Outcome): string[] {
  const faults = Object.entries(tally)
    .filter(([name, count]) => count === 0 && name !== "cutOff")
    .map(([name]) => `the run had no ${name}`);
  const { sent, received, cutOff, summed } = tally;
  if (sent !== received + cutOff) faults.push(`${sent - received - cutOff} bytes are missing`);
  if (summed !== received) faults.push(`${received - summed} bytes never came back from a worker`);
  const open = tally.socketsOpened - tally.socketsClosed;
  if (open !== 0) faults.push(`${open} sockets were never closed`);
  const unreaped = tally.processesStarted - tally.processesReaped;
  if (unreaped !== 0) faults.push(`${unreaped} processes outlived their task`);
  if (samples.some(({ children }) => children > 0)) faults.push("a child was left at rest");
  if (samples.length < ENOUGH_SAMPLES) return [...faults, "the run has too few samples"];
  for (const [resource, slack] of Object.entries(SLACK)) {
    // The first quarter is the warm-up.
    const [, early, , late] = levels(samples, resource as keyof Sample, 4);
    if (late > early + slack) faults.push(`${resource} grew from ${early} to ${late}`);
  }
  return faults;
}
