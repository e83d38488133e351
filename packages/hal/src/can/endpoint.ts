import type { EMPTY, Future } from "@pendant/futures";
import { Resource } from "../lifetime.ts";
import { Inflow } from "./inflow.ts";
import type { Link } from "./link.ts";

/** What a `CanBus` and an `IsoTpSocket` have in common: each is the sequence of what it receives. */
export abstract class Endpoint<T> extends Resource {
  readonly name: string;
  protected readonly link: Link<T>;
  protected readonly inflow: Inflow<T>;

  constructor(link: Link<T>, what: string) {
    super();
    this.name = link.socket.path;
    this.link = link;
    this.inflow = new Inflow(link, what);
  }

  receive(): Future<T> {
    return this.inflow.receive();
  }

  tryReceive(): T | typeof EMPTY {
    return this.inflow.tryReceive();
  }

  receiveMany(max?: number): Future<T[]> {
    return this.inflow.receiveMany(max);
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return this.inflow[Symbol.asyncIterator]();
  }

  countLost(): number {
    return this.link.countLost();
  }
}
