/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Streams over code that blocks, such as a vendor's synchronous library. Its calls run on a worker
 * thread, so the event loop never waits for them.
 * @module
 */
export type { BlockingSink, BlockingSource } from "./blocking.ts";
export { workerDuplex, type WorkerOptions, workerReader, workerWriter } from "./streams.ts";
