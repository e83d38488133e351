import type { Context, Poll } from "@pendant/futures";
import type { Connection } from "@pendant/streams/net";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import { changed, type SerialSettings } from "../settings.ts";
import type { LineErrors, OutputSignals, SignalSample, Uart } from "../uart.ts";
import { COMMAND, command, PURGE_INPUT, PURGE_OUTPUT, switchCommand } from "./com-port.ts";
import { RemoteSettings } from "./remote-settings.ts";
import { RemoteStatus } from "./remote-status.ts";
import { TelnetLink } from "./telnet-link.ts";

const SET_SIGNALS = "set the modem lines of";
const READ_SIGNALS = "read the modem lines of";

/** A port whose server speaks RFC 2217. */
export class Rfc2217Uart extends TelnetLink implements Uart {
  private readonly remote = new RemoteSettings();
  private readonly status = new RemoteStatus();
  private readonly outputs = { dtr: false, rts: false };
  private isConfiguring = false;

  /** Throws if `settings` has what the protocol cannot carry. */
  static checkSettings(path: string, settings: SerialSettings, operation = "open"): void {
    if (!settings.rs485) return;
    const reason =
      "RFC 2217 has no RS-485 settings. Set that on the server, and leave it out here.";
    throw new DeviceError({ kind: "unsupported", operation, path, reason });
  }

  /** Takes over `connection`, and sets the port up. If this fails or is dropped, nothing is open. */
  static *open(
    path: string,
    connection: Connection,
    settings: SerialSettings,
    serverTimeout: number,
  ): Steps<Rfc2217Uart> {
    const uart = new Rfc2217Uart(path, connection, settings, serverTimeout);
    yield* uart.negotiate(function* () {
      uart.sendCommands(uart.status.subscribe());
      yield* uart.apply("open", settings);
    });
    uart.status.forgetErrors();
    uart.sendSignals({ dtr: true, rts: true });
    return uart;
  }

  protected receiveCommand(code: number, value: readonly number[]): void {
    this.remote.receive(code, value);
    this.status.receive(code, value[0]);
  }

  /** Output waits while the settings are in doubt. */
  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    return this.isConfiguring ? this.waitToWrite(cx) : super.pollWrite(cx, bytes);
  }

  override discardInput(): void {
    super.discardInput();
    this.dropInputUntil(command(COMMAND.purge, PURGE_INPUT));
  }

  purgeOutput(): void {
    if (this.mayHoldOutput) this.sendCommands(command(COMMAND.purge, PURGE_OUTPUT));
    this.wire.limitTo(0, this.byteTime);
  }

  override discardOutput(): void {
    super.discardOutput();
    this.purgeOutput();
  }

  override closeRead(): void | PromiseLike<void> {
    if (this.settings.hangUpOnClose) this.sendSignals({ dtr: false, rts: false });
    return super.closeRead();
  }

  *configure(changes: Partial<SerialSettings>): Steps<void> {
    const wanted = changed(this.settings, changes);
    Rfc2217Uart.checkSettings(this.path, wanted, "configure");
    try {
      this.isConfiguring = true;
      yield* this.apply("configure", wanted);
      this.isConfiguring = false;
    } finally {
      // The server may have made some of the changes, or may yet.
      if (this.isConfiguring) this.sendCommands(this.remote.request(this.settings));
      this.isConfiguring = false;
      this.notify();
    }
  }

  setSignals(signals: Partial<OutputSignals>): void {
    this.check();
    Object.assign(this.outputs, signals);
    this.sendCommands(signalCommands(signals));
  }

  flushSignals(): Steps<void> {
    return this.untilTaken(SET_SIGNALS);
  }

  getSignals(): SignalSample {
    this.check();
    const { levels, changes } = this.status;
    if (levels === undefined) throw this.unreported(READ_SIGNALS);
    return { levels: { ...this.outputs, ...levels }, counts: { ...changes } };
  }

  *nextSignals(last: SignalSample | undefined): Steps<SignalSample> {
    const { status } = this;
    if (status.levels === undefined) {
      // The RFC has no such request, but some of the servers that keep quiet answer it.
      this.sendCommands(command(COMMAND.modemState));
      yield* this.until("the modem lines", this.serverTimeout, () => status.levels !== undefined);
    } else if (last !== undefined) {
      const { levels } = status;
      yield* this.until("a modem line to change", Infinity, () => status.levels !== levels);
    }
    return this.getSignals();
  }

  *startBreak(): Steps<void> {
    this.sendCommands(switchCommand("break", true));
    yield* this.untilTaken("send a break on");
  }

  endBreak(): undefined {
    this.sendCommands(switchCommand("break", false));
    this.check();
  }

  lineErrors(): LineErrors {
    this.check();
    if (this.status.errors === undefined) throw this.unreported("count the line errors of");
    return { ...this.status.errors };
  }

  private *apply(operation: string, wanted: SerialSettings): Steps<void> {
    const { remote } = this;
    this.sendCommands(remote.request(wanted));
    const reason = "a serial server to confirm its settings";
    if (!(yield* this.until(reason, this.serverTimeout, () => remote.isAnswered))) {
      const skipped = remote.takeSkipped().join(" and ");
      if (skipped === "") throw this.silence(operation);
      throw this.error("unsupported", operation, `the server does not confirm ${skipped}.`);
    }
    const differences = remote.differences(wanted).join(", and ");
    if (differences !== "") {
      throw this.error("unsupported", operation, `the server has set ${differences}.`);
    }
    this.settings = wanted;
  }

  /** For an open or a close, which leave RTS to hardware flow control. */
  private sendSignals(signals: OutputSignals): void {
    Object.assign(this.outputs, signals);
    const isRtsTaken = this.settings.flowControl === "hardware";
    this.sendCommands(signalCommands(isRtsTaken ? { dtr: signals.dtr } : signals));
  }

  private unreported(operation: string): DeviceError {
    return this.error("unsupported", operation, "the server has not reported them.");
  }
}

/** Each line takes a command. RTS without DTR resets an ESP32, so the order avoids passing by that. */
function signalCommands(signals: Partial<OutputSignals>): number[] {
  const order = signals.dtr ? ["dtr", "rts"] as const : ["rts", "dtr"] as const;
  return order.flatMap((line) => {
    const level = signals[line];
    return level === undefined ? [] : switchCommand(line, level);
  });
}
