import type { Context, Future, Poll } from "@pendant/futures";
import type { Source } from "@pendant/streams";
import type { Steps } from "../steps.ts";
import type { SerialSettings } from "./settings.ts";

/** The modem lines that a port drives. True is asserted. */
export interface OutputSignals {
  /** Data Terminal Ready. */
  readonly dtr: boolean;
  /** Request To Send. */
  readonly rts: boolean;
}

/** The modem lines that a device drives. True is asserted. */
export interface InputSignals {
  /** Clear To Send. */
  readonly cts: boolean;
  /** Data Set Ready. */
  readonly dsr: boolean;
  /** Data Carrier Detect. */
  readonly dcd: boolean;
  /** Ring Indicator. */
  readonly ri: boolean;
}

/** The modem lines at one moment. */
export interface SignalSample {
  readonly levels: OutputSignals & InputSignals;
  /** A number for each input that differs after a pulse, if the driver counts those. */
  readonly counts: Readonly<Record<keyof InputSignals, number>>;
}

/** What has gone wrong on the receiving line since the port was opened. */
export interface LineErrors {
  /** Bytes with no stop bit, which usually means a wrong baud rate. */
  readonly framing: number;
  /** Bytes with the wrong parity. */
  readonly parity: number;
  /** Times that input was lost for want of room. */
  readonly overrun: number;
  /** Breaks received. */
  readonly breaks: number;
}

/** The sending half of a terminal, with the queue that its driver keeps. */
export interface OutputQueue {
  readonly path: string;
  /** How many milliseconds one byte takes to leave. */
  readonly byteTime: number;
  /** Whether bytes may leave far faster than that. */
  readonly mayOutrunRate?: boolean;
  /** The most by which `queued` goes down at once, if that is more than usual. */
  readonly largestStep?: number | undefined;
  /** Whether the last `queued` was only an allowance of time, which is sure to run out. */
  readonly isFinishing?: boolean;
  /** Whether flow control is known to have stopped it. */
  readonly isFlowStopped: boolean;
  /** As for a `Sink`. */
  pollWrite(cx: Context, bytes: Uint8Array): Poll<number>;
  /** How many of the bytes it has taken have not left yet. */
  queued(): number;
  /** Withdraws the wait of a `pollWrite`. Omit it if that holds nothing. */
  cancelWrite?(): void;
  /** Drops the queue, and stays usable. Omit it if that cannot be done. */
  purgeOutput?(): void;
  /** Says that the whole port is closing, once its output has left. */
  beginClosing?(): void;
  /** Has a close stop waiting to hear that flushed output has arrived. Omit it if none waits so. */
  hurry?(): void;
  /** Withdraws any wait and drops the queue. It does not throw. */
  discardOutput(): void;
}

/** What a `SerialPort` is written over: a Linux tty, or a simulation. Failures are thrown. */
export interface Uart extends Source, OutputQueue {
  readonly settings: SerialSettings;
  readonly fd?: number;
  /** The rate that the driver reports, if it does. */
  readonly actualBaudRate?: number | undefined;
  /** Acts at the call, and gives whether it is on now. Omit it if there is no such switch. */
  setLowLatency?(isOn: boolean): Future<boolean>;
  /** Applies all of `changes` at once, or none if it fails or is dropped. Calls never overlap. */
  configure(changes: Partial<SerialSettings>): Steps<void>;
  /** Changes only the lines that are named: now, or else before any later write, break or close. */
  setSignals(signals: Partial<OutputSignals>): void;
  /** Waits for the calls of `setSignals` so far, and throws their failure. Omit it if they act at once. */
  flushSignals?(): Steps<void>;
  /** The latest that is known without waiting. */
  getSignals(): SignalSample;
  /** Samples the lines: afresh, or if there is a `last` sample, once they may differ from it. */
  nextSignals(last: SignalSample | undefined): Steps<SignalSample>;
  /** Nothing may be queued. Call `endBreak` afterwards, even if this fails or is dropped. */
  startBreak(): Steps<void>;
  /** Acts at the call, and before any later write. It may give a future for its failure. */
  endBreak(): Future<void> | undefined;
  /** Counts since the open. */
  lineErrors(): LineErrors;
}
