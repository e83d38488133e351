import type { Context, Poll } from "@pendant/futures";
import type { Connection } from "@pendant/streams/net";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import { changed, type SerialSettings } from "../settings.ts";
import type { LineErrors, OutputSignals, SignalSample, Uart } from "../uart.ts";
import type { UrlOptions } from "./address.ts";
import { COMMAND, command, PURGE_INPUT, PURGE_OUTPUT, switchCommand } from "./com-port.ts";
import { RemoteSettings } from "./remote-settings.ts";
import { RemoteStatus } from "./remote-status.ts";
import { TelnetLink } from "./telnet-link.ts";

const SET_SIGNALS = "set the modem lines of";
const READ_SIGNALS = "read the modem lines of";

/** How long `ign_set_control` waits for settings to be confirmed, before it takes them as made. */
const OPTIONAL_ANSWER_MS = 500;
/** How often `poll_modem` asks for the modem lines while something waits for a change. */
const POLL_MS = 100;
const IGNORE_CONTROL = "If it never confirms settings, add ?ign_set_control to the URL.";

type Options = UrlOptions & { readonly serverTimeout: number };

/** A port whose server speaks RFC 2217. */
export class Rfc2217Uart extends TelnetLink implements Uart {
  private readonly remote = new RemoteSettings();
  private readonly status = new RemoteStatus();
  private readonly outputs = { dtr: false, rts: false };
  private readonly options: Options;
  private isConfiguring = false;
  /** Whether the server has let the wait for an optional answer run out. */
  private isMute = false;

  private constructor(
    path: string,
    connection: Connection,
    settings: SerialSettings,
    options: Options,
  ) {
    super(path, connection, settings, options.serverTimeout);
    this.options = options;
  }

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
    options: Options,
  ): Steps<Rfc2217Uart> {
    if (options.ignoresControl) settings = { ...settings, hangUpOnClose: false };
    const uart = new Rfc2217Uart(path, connection, settings, options);
    yield* uart.negotiate(function* () {
      uart.sendCommands(uart.status.subscribe());
      yield* uart.apply("open", settings);
    });
    uart.status.forgetErrors();
    if (!options.ignoresControl) uart.sendSignals({ dtr: true, rts: true });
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
    this.stopHolding();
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
    this.sendAfterData(signalCommands(signals));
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
    const { pollsModem } = this.options;
    const { levels } = status;
    const hasNews = (): boolean => status.levels !== levels;
    if (levels !== undefined && last !== undefined) {
      yield* this.until("a modem line to change", pollsModem ? POLL_MS : Infinity, hasNews);
    }
    if (!hasNews() && (levels === undefined || pollsModem)) {
      // The RFC has no such request, but some of the servers that keep quiet answer it.
      this.sendCommands(command(COMMAND.modemState));
      yield* this.until("the modem lines", this.serverTimeout, hasNews);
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
    const { ignoresControl, serverTimeout } = this.options;
    const ms = this.isMute
      ? 0
      : Math.min(serverTimeout, ignoresControl ? OPTIONAL_ANSWER_MS : Infinity);
    if (!(yield* this.until(reason, ms, () => remote.isAnswered))) {
      const skipped = remote.takeSkipped().join(" and ");
      if (!ignoresControl) throw this.unconfirmed(operation, skipped);
      this.isMute = true;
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

  private unconfirmed(operation: string, skipped: string): DeviceError {
    if (skipped === "") return this.silence(operation, IGNORE_CONTROL);
    const reason = `the server does not confirm ${skipped}. ${IGNORE_CONTROL}`;
    return this.error("unsupported", operation, reason);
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
