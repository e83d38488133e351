import type { Future } from "@pendant/futures";
import { ClosesOnDispose, Closing } from "../bus/lifetime.ts";
import { check, closedError, systemError } from "../errors.ts";
import type { LineDriver, LineEvent } from "./driver.ts";
import type { LineSettings } from "./settings.ts";
import type { Line } from "./types.ts";

/** Lines that have been granted together, until they are released. */
export class LineRequest {
  /** Each line as it was asked for, by its offset, in the order of the request. */
  readonly lines: ReadonlyMap<number, Line>;
  readonly settings: LineSettings;
  readonly driver: LineDriver;
  /** Called once, on release. */
  readonly onRelease: (() => void)[] = [];
  private readonly path: string;
  private isReleased = false;

  constructor(
    path: string,
    lines: ReadonlyMap<number, Line>,
    settings: LineSettings,
    driver: LineDriver,
  ) {
    this.path = path;
    this.lines = lines;
    this.settings = settings;
    this.driver = driver;
  }

  read(): boolean[] {
    const operation = this.checkOpen("read a line of");
    return orThrow(this.driver.read(), operation, this.path);
  }

  write(levels: readonly boolean[]): void {
    const operation = this.checkOpen("write a line of");
    check(this.driver.write(levels), operation, this.path);
  }

  takeEvents(): LineEvent[] {
    const operation = this.checkOpen("watch a line of");
    return orThrow(this.driver.takeEvents(), operation, this.path);
  }

  release(): void {
    if (this.isReleased) return;
    this.isReleased = true;
    this.driver.close();
    for (const listener of this.onRelease) listener();
  }

  private checkOpen(operation: string): string {
    if (this.isReleased) throw closedError(operation, this.path);
    return operation;
  }
}

/** Lines that are released by closing them. */
export abstract class Lines extends ClosesOnDispose {
  protected readonly request: LineRequest;

  constructor(request: LineRequest) {
    super();
    this.request = request;
  }

  override close(): Future<void> {
    this.request.release();
    return new Closing();
  }
}

/** Gives what a driver gave, unless that is `-errno`. */
export function orThrow<T extends object>(result: T | number, operation: string, path: string): T {
  if (typeof result === "number") throw systemError(result, operation, path);
  return result;
}
