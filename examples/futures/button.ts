// A leaf future: it waits for a button press, which an interrupt handler reports.
import { type Context, Future, FutureCore, FutureList, PENDING, type Poll } from "@pendant/futures";

/** An input line that calls back on each press. */
export interface InterruptLine {
  /** Installs the handler or, given `undefined`, masks the interrupt. */
  setHandler(handler: (() => void) | undefined): void;
}

/** A button for which any number of tasks may wait. Its interrupt is on only while one does. */
export class Button {
  private readonly line: InterruptLine;
  private readonly waiters = new FutureList();

  constructor(line: InterruptLine) {
    this.line = line;
  }

  /** Waits for the next press. */
  waitForPress(): Future<void> {
    return new Press(this.waiters, () => this.updateInterrupt());
  }

  private updateInterrupt(): void {
    this.line.setHandler(this.waiters.isEmpty ? undefined : this.onPress);
  }

  private readonly onPress = (): void => {
    this.waiters.resolveAll();
    this.updateInterrupt();
  };
}

class Press extends Future<void> {
  private readonly core = new FutureCore<void>(undefined);
  private readonly waiters: FutureList;
  private readonly waitersChanged: () => void;

  constructor(waiters: FutureList, waitersChanged: () => void) {
    super();
    this.waiters = waiters;
    this.waitersChanged = waitersChanged;
  }

  protected poll(cx: Context): Poll<void> {
    if (this.core.pollReady(cx, "a button press")) return;
    if (this.core.list === undefined) {
      this.waiters.push(this.core);
      this.waitersChanged();
    }
    return PENDING;
  }

  protected override abandon(): void {
    this.core.reset();
    this.waitersChanged();
  }
}

if (import.meta.main) {
  let press: ReturnType<typeof setTimeout> | undefined;
  const button = new Button({
    setHandler(handler): void {
      clearTimeout(press);
      if (handler !== undefined) press = setTimeout(handler, 10);
    },
  });
  await button.waitForPress();
  console.log("pressed");
}
