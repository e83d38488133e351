/// <reference lib="esnext.disposable" preserve="true" />
/**
 * A mutex, a notification and a byte channel that threads share through a `SharedArrayBuffer`.
 * Each has futures for tasks and `await`, and `blocking…` calls for a worker's synchronous code.
 * @module
 */
export type { Blocked, BlockingOptions } from "./block.ts";
export { ThreadChannel } from "./channel.ts";
export { ThreadMutex } from "./mutex.ts";
export { ThreadNotification } from "./notification.ts";
