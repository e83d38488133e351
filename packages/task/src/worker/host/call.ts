import { FutureCore, type Result } from "@pendant/futures";
import type { Transferable } from "node:worker_threads";
import type { Alarm } from "../../runtime/alarm.ts";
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
  /** The countdown to killing its worker. */
  declare alarm: Alarm | undefined;
  /** Called once, when the job has ended. */
  declare readonly settle: (outcome: Outcome) => void;

  constructor(request: Request, settle: (outcome: Outcome) => void) {
    super();
    this.name = request[0] as string;
    this.request = request;
    this.transfers = takeTransfers(request);
    this.slot = NONE;
    this.alarm = undefined;
    this.settle = settle;
  }
}
