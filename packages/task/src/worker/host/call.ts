import { FutureCore, type Result, UsageError } from "@pendant/futures";
import type { Transferable } from "node:worker_threads";
import { takeTransfers } from "../transfer.ts";
import { NONE } from "../wire/board.ts";
import type { Request } from "../wire/protocol.ts";

/** How a job ended. `undefined` means that a cancel stopped it. */
export type Outcome = Result<unknown> | undefined;

/** One job, as the host tracks it. It is its own place in whichever list it waits in. */
export class Call extends FutureCore {
  declare readonly name: string;
  /** Until a worker has it, or can read it from the board. */
  declare request: Request | undefined;
  declare transfers: Transferable[] | undefined;
  /** Its place on the board, or `NONE`. */
  declare slot: number;
  /** Set when the job starts, and called once, when it has ended. */
  declare settle: ((outcome: Outcome) => void) | undefined;

  constructor(request: Request) {
    super();
    if (typeof request[0] !== "string") {
      throw new UsageError('A job starts with the name of an export: pool.run("add", 1, 2).');
    }
    this.name = request[0];
    this.request = request;
    this.transfers = takeTransfers(request);
    this.slot = NONE;
    this.settle = undefined;
  }
}
