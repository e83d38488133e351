/**
 * Internal: what only Pendant's other packages use. Any release may change it.
 * @module
 */
export { MAX_HOST_DELAY_MS } from "./driver/host-turn.ts";
export { noteHostTurn } from "./driver/pace.ts";
export { isPending } from "./poll.ts";
export { Queue } from "./queue.ts";
