/**
 * Internal: what only Pendant's other packages use. Any release may change it.
 * @module
 */
export { noteHostCallback } from "./driver/pace.ts";
export { isPending } from "./poll.ts";
export { Queue } from "./queue.ts";
