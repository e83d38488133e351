// A composite future: it reads a sensor, and waits between attempts. It has no waker and is in no
// list; its children do the waiting.
import {
  type Context,
  failed,
  Future,
  PENDING,
  type Poll,
  ready,
  type Result,
  sleep,
} from "@pendant/futures";

/** A sensor whose readings sometimes fail. */
export interface Sensor {
  read(): Future<Result<number>>;
}

class ReadWithRetry extends Future<number> {
  private readonly sensor: Sensor;
  private readonly delay: number;
  private attemptsLeft: number;
  private pause: Future<void> = Future.empty();
  private reading: Future<Result<number>> = Future.empty();

  constructor(sensor: Sensor, attempts: number, delay: number) {
    super();
    this.sensor = sensor;
    this.attemptsLeft = attempts;
    this.delay = delay;
  }

  protected poll(cx: Context): Poll<number> {
    for (;;) {
      if (this.pause.isPendable && this.pause.pend(cx) === PENDING) return PENDING;
      if (!this.reading.isPendable) this.reading = this.sensor.read();
      const result = this.reading.pend(cx);
      if (result === PENDING) return PENDING;
      if (result.ok) return result.value;
      if (--this.attemptsLeft === 0) throw result.error;
      this.pause = sleep(this.delay);
    }
  }

  protected override abandon(): void {
    this.pause.drop();
    this.reading.drop();
  }
}

/** Reads up to `attempts` times, `delay` ms apart. It throws the last failure. */
export function readWithRetry(sensor: Sensor, attempts: number, delay: number): Future<number> {
  if (Number.isInteger(attempts) && attempts >= 1) {
    return new ReadWithRetry(sensor, attempts, delay);
  }
  return failed(new RangeError(`attempts must be a whole number from 1 up, not ${attempts}`));
}

if (import.meta.main) {
  const busy = { ok: false, error: new Error("busy") } as const;
  const readings: Result<number>[] = [busy, busy, { ok: true, value: 21.5 }];
  console.log(await readWithRetry({ read: () => ready(readings.shift()!) }, 3, 10));
}
