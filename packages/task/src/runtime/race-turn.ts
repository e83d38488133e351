// An async function returns some microtasks after its wait has given a value, and in that gap a rival
// in a race could take an item too. So its input takes the race's turn until it has returned, or has
// to wait, or the host has had a turn, which shows that it waits for a promise.
import { soon } from "@pendant/futures/driver";
import { Phase, type Task, tasksUnder } from "./tree.ts";

/** Only this many levels of tasks are followed, so that no step takes long. */
const MAX_DEPTH = 64;
/** As a generator is, a function whose waits are all ready is pre-empted after this many. */
const MAX_WAITS = 16;

type Racer<T> = Task<T> & { readonly race?: RaceTurn<T>; readonly isQueued: boolean };
type Visit<T> = (race: RaceTurn<T>, input: T) => boolean | void;

/** What the inputs of one race share. */
export interface RaceTurn<T> {
  readonly node: T;
  /** Who has the turn, if anyone: an input, how many waits it has made, and the tasks held back. */
  turn: { input: T; waits: number; held: T[] } | undefined;
  /** Told that `task` has its value, and only has cleanup left. */
  finishing(task: T): void;
}

/** Calls `visit` with each race around `task` and the input that it is in, until that gives true. */
function someRace<T extends Racer<T>>(task: T, visit: Visit<T>): boolean {
  let at: T | undefined = task;
  for (let depth = 0; at?.race !== undefined && depth < MAX_DEPTH; at = at.parent, depth++) {
    if (at.parent === at.race.node && visit(at.race, at)) return true;
  }
  return false;
}

/** Told that a wait of `task` has given its value. */
export function takeTurn<T extends Racer<T>>(task: T): void {
  someRace(task, (race, input) => {
    if ((race.turn ??= { input, waits: 0, held: [] }).waits++ === 0) watch(race);
  });
}

/** Told that `task` has to wait, or is an input that has ended. */
export function releaseTurn<T extends Racer<T>>(task: T): void {
  someRace(task, release);
}

/** Gives true, and wakes `task` later, if it must not run now. */
export function holdsBack<T extends Racer<T>>(task: T): boolean {
  return someRace(task, (race, input) => {
    const { turn } = race;
    if (turn === undefined) return false;
    if (turn.input !== input) return !task.isCancelled && turn.held.push(task) > 0;
    watch(race);
    if (turn.waits <= MAX_WAITS || task.phase > Phase.Running) return false;
    turn.held.push(task);
    return release(race, input), true;
  });
}

/** Ends the turn once the host has had one, unless a step that is queued will see to that. */
function watch<T extends Racer<T>>(race: RaceTurn<T>): void {
  const { turn } = race, isBusy = (task: T): boolean => task.isQueued && task.race !== undefined;
  const isOver = (): boolean => race.turn === turn && !tasksUnder(turn!.input).some(isBusy);
  soon(() => isOver() && release(race, turn!.input));
}

function release<T extends Racer<T>>(race: RaceTurn<T>, input: T): void {
  if (race.turn?.input !== input) return;
  for (const task of race.turn.held) task.wake();
  race.turn = undefined;
}
