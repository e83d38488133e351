import { equal } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { type ChildProcess, openProcess } from "@pendant/streams/process";
import { run, scope } from "@pendant/task";
import { longestTurn, TURN } from "../longest-turn.ts";
import type { Contender, Row } from "../row.ts";

/** Runs a program `count` times, with all three pipes, and counts the lines that it prints. */
function running(command: string, args: string[], count: number): Row["contenders"] {
  const spawning = (detached: boolean): Contender => () => async () => {
    let lines = 0;
    for (let i = 0; i < count; i++) {
      const child = spawn(command, args, { detached });
      createInterface(child.stdout).on("line", () => lines++);
      equal((await once(child, "close"))[0], 0);
    }
    return lines;
  };
  return {
    "yield*": () => () =>
      run(function* () {
        let lines = 0;
        for (let i = 0; i < count; i++) {
          yield* scope(function* (s) {
            const child = s.use(yield* openProcess(command, args));
            while ((yield* child.stdout.readLine()).status === "data") lines++;
            equal((yield* child.wait()).code, 0);
          });
        }
        return lines;
      }),
    await: () => async () => {
      let lines = 0;
      for (let i = 0; i < count; i++) {
        await using child = await openProcess(command, args);
        for await (const _ of child.stdout.lines()) lines++;
        equal((await child.wait()).code, 0);
      }
      return lines;
    },
    "node:child_process": spawning(false),
    // In a group of its own, which is the least that ending its descendants takes.
    bare: spawning(true),
  };
}

/** Each has a child of its own that ignores SIGTERM, which is the most work to end. */
const disposing: Contender = async () => {
  const script = `sh -c 'trap "" TERM; echo; exec sleep 60' & wait`;
  const children: ChildProcess[] = [];
  while (children.length < 200) {
    const child = await openProcess("sh", ["-c", script], { killAfter: 500 });
    await child.stdout.readLine();
    children.push(child);
  }
  return () =>
    longestTurn(() => Promise.all(children.map((child) => child[Symbol.asyncDispose]())));
};

export const rows: Row[] = process.platform === "win32" ? [] : [
  {
    name: "child process: start, read a line, wait",
    workload: "child processes",
    operations: 4,
    expected: 4,
    contenders: running("echo", ["ready"], 4),
  },
  {
    name: "child process: a line of its output",
    workload: "child processes",
    operations: 100_000,
    expected: 100_000,
    contenders: running("seq", ["100000"], 1),
  },
  {
    name: "200 child processes, disposed at once",
    workload: "child processes",
    metrics: TURN,
    contenders: { await: disposing },
    footprint: true,
  },
];
