import { type Future, sleep } from "@pendant/futures";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import type { SerialOptions } from "../options.ts";
import { changed, type SerialSettings, SETTING_NAMES } from "../settings.ts";
import type { InputSignals, OutputSignals, SignalSample, Uart } from "../uart.ts";
import type { Binding, BindingPort } from "./binding.ts";
import { lackError, setUpError } from "./errors.ts";
import { checkSettings, openHandle } from "./handle.ts";
import { outcomeOf } from "./promises.ts";
import { BindingStream } from "./stream.ts";

/** The binding has no event for the modem lines, and cannot read them without waiting. */
const IDLE_SAMPLE_MS = 100;
const WAITING_SAMPLE_MS = 10;
const DRAIN_CHECK_MS = 5;
const NO_COUNTS = { cts: 0, dsr: 0, dcd: 0, ri: 0 };

const SET_SIGNALS = "set the modem lines of";

/** A port that `@serialport/bindings-cpp` has opened. */
export class BindingUart extends BindingStream implements Uart {
  private readonly binding: Binding;
  /** The binding sets all of these at once. */
  private readonly outputs = { dtr: true, rts: true, brk: false, lowLatency: false };
  /** What the binding was last given. `outputs` is ahead of it while changes are waiting. */
  private applied = { ...this.outputs };
  /** Undefined if the port has no modem lines. */
  private inputs: InputSignals | undefined = undefined;
  private sampler: ReturnType<typeof setTimeout> | undefined = undefined;
  /** The last `setSignals`, and a failure that nobody has been given. */
  private setting: Promise<void> = Promise.resolve();
  private setFailure: DeviceError | undefined = undefined;
  private isAborted = false;

  /** Opens and sets up a port. If this fails, nothing is left open. */
  static async open(
    binding: Binding,
    path: string,
    settings: SerialSettings,
    options: SerialOptions,
  ): Promise<BindingUart> {
    const port = await openHandle(binding, "open", path, settings, options);
    let uart: BindingUart;
    try {
      uart = new BindingUart(binding, path, port, settings);
    } catch (cause) {
      await port.close();
      throw setUpError("open", path, cause);
    }
    uart.outputs.lowLatency = options.lowLatency ?? false;
    // Windows opens with RTS low. A port with no modem lines refuses both calls.
    await uart.setOutputs("open", {}).catch(() => {});
    await uart.sample().catch(() => {});
    return uart;
  }

  private constructor(binding: Binding, path: string, port: BindingPort, settings: SerialSettings) {
    super(path, port, settings);
    this.binding = binding;
  }

  *configure(changes: Partial<SerialSettings>): Steps<void> {
    const release = this.holdWrites();
    const old = this.settings;
    let tried: SerialSettings | undefined;
    try {
      const wanted = changed(old, changes);
      checkSettings("configure", this.path, wanted);
      // The binding discards whatever is waiting to be sent.
      while (differences(old, wanted).length > 0 && this.queued() > 0) yield sleep(DRAIN_CHECK_MS);
      this.check();
      yield outcomeOf(this.control(() => this.apply(old, tried = wanted)));
      this.settings = wanted;
    } finally {
      // If the old settings are refused too, the device has gone, which the next read reports.
      if (this.settings === old && this.failure === undefined) {
        this.control(async () => tried && await this.apply(tried, old)).catch(() => {});
      }
      release();
    }
  }

  setSignals(signals: Partial<OutputSignals>): void {
    this.requireLines(SET_SIGNALS);
    this.throwSetFailure();
    this.setting = this.setOutputs(SET_SIGNALS, signals)
      .catch((error) => void (this.setFailure ??= error));
  }

  *flushSignals(): Steps<void> {
    yield outcomeOf(this.setting);
    this.throwSetFailure();
  }

  getSignals(): SignalSample {
    const inputs = this.requireLines("read the modem lines of");
    const { dtr, rts } = this.outputs;
    return { levels: { dtr, rts, ...inputs }, counts: NO_COUNTS };
  }

  *nextSignals(last: SignalSample | undefined): Steps<SignalSample> {
    if (last !== undefined) yield sleep(WAITING_SAMPLE_MS);
    this.getSignals();
    yield outcomeOf(this.resample());
    return this.getSignals();
  }

  *startBreak(): Steps<void> {
    this.check();
    yield outcomeOf(this.setBreak(true));
  }

  endBreak(): Future<void> {
    this.check();
    return outcomeOf(this.setBreak(false));
  }

  lineErrors(): never {
    throw lackError("count the line errors of", this.path, "count them");
  }

  override discardOutput(): void {
    this.isAborted = true;
    super.discardOutput();
  }

  override async closeRead(): Promise<void> {
    clearTimeout(this.sampler);
    const isReportDue = !this.isAborted && this.failure === undefined;
    await super.closeRead();
    if (isReportDue) this.throwSetFailure();
  }

  private throwSetFailure(): void {
    const failure = this.setFailure;
    this.setFailure = undefined;
    if (failure !== undefined) throw failure;
  }

  /** The binding changes only the rate. On Unix the rest is the device's, which any open can set. */
  private async apply(old: SerialSettings, wanted: SerialSettings): Promise<void> {
    const { binding, path, port } = this;
    const names = differences(old, wanted);
    if (names.length === 0) return;
    const other = names.find((name) => name !== "baudRate");
    if (other !== undefined && port.poller === undefined) {
      throw lackError("configure", path, `change ${other} on Windows. Open the port again with it`);
    }
    const refuse = (cause: unknown): Promise<never> =>
      Promise.reject(setUpError("configure", path, cause));
    // The binding also discards whatever is waiting to be read.
    this.receiver.catchUp();
    if (other !== undefined) {
      const second = await openHandle(binding, "configure", path, wanted, { exclusive: false });
      await second.close();
      // Linux raises both lines at every open.
      const { applied } = this;
      if (this.inputs === undefined || applied.dtr && applied.rts) return;
      return await port.set(applied).catch(refuse);
    }
    await port.update({ baudRate: wanted.baudRate }).catch(refuse);
  }

  /** On a port with no modem lines the binding makes the break, and then fails to set the lines. */
  private setBreak(brk: boolean): Promise<void> {
    const set = this.setOutputs("send a break on", { brk });
    return this.inputs === undefined ? set.catch(() => {}) : set;
  }

  private setOutputs(operation: string, changes: Partial<typeof this.outputs>): Promise<void> {
    const outputs = { ...Object.assign(this.outputs, changes) };
    return this.control(() => this.port.set(this.applied = outputs))
      .catch((cause) => {
        // A close waits its turn, so it is never the cause.
        if (this.failure?.kind === "disconnected") throw this.failure;
        throw setUpError(operation, this.path, cause);
      });
  }

  /** Reads the modem lines, and arranges to do so again. */
  private async sample(): Promise<void> {
    const { cts, dsr, dcd } = await this.control(() => this.port.get());
    this.inputs = { cts, dsr, dcd, ri: false };
    clearTimeout(this.sampler);
    if (this.failure !== undefined) return;
    this.sampler = setTimeout(() => void this.resample(), IDLE_SAMPLE_MS);
    this.sampler.unref();
  }

  /** Lines that could be read before fail only when the device has gone. */
  private resample(): Promise<void> {
    return this.sample().catch((cause) => void this.fail("read the modem lines of", cause));
  }

  private requireLines(operation: string): InputSignals {
    this.check();
    if (this.inputs !== undefined) return this.inputs;
    const reason = "its driver has no modem lines.";
    throw new DeviceError({ kind: "unsupported", operation, path: this.path, reason });
  }
}

/** RS-485 control is never on here, whether it is false or left out. */
function differences(a: SerialSettings, b: SerialSettings): (keyof SerialSettings)[] {
  return SETTING_NAMES.filter((name) => name !== "rs485" && a[name] !== b[name]);
}
