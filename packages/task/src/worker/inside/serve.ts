import { parentPort } from "node:worker_threads";
import { type Briefing, seal, SERVE_KEY } from "../wire/protocol.ts";
import { packThrown } from "../wire/thrown.ts";
import { type Jobs, Server } from "./server.ts";

/** Runs the pool's jobs on this thread, or tells the pool why their module did not load. */
function serve(briefing: Briefing, loading: Promise<Jobs>): void {
  loading.then(
    (jobs) => new Server(briefing, jobs, parentPort!).start(),
    (error) => parentPort!.postMessage(seal({ threw: packThrown(error) })),
  );
}

Reflect.set(globalThis, Symbol.for(SERVE_KEY), serve);
