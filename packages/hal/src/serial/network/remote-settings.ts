import { show } from "../../arguments.ts";
import { ratesAgree, type SerialSettings } from "../settings.ts";
import { COMMAND, command } from "./com-port.ts";

/** The settings that a server must answer for. */
const ANSWERED = ["baudRate", "dataBits", "parity", "stopBits"] as const;

/** Each is sent as its place in the list, counting from 1. */
const PARITIES = ["none", "odd", "even", "mark", "space"];
const STOP_BITS = [1, 2, 1.5];
const FLOW_CONTROLS = ["none", "software", "hardware"];

/** Asks a server for settings, and compares its answers with them. */
export class RemoteSettings {
  /** How many answers are still to come. Only the last is to the latest request. */
  private readonly due = { baudRate: 0, dataBits: 0, parity: 0, stopBits: 0 };
  private answers: Partial<Record<keyof SerialSettings, number | string>> = {};

  /** Gives the commands. Flow control, which need not be answered, goes before those that must be. */
  request({ baudRate, dataBits, parity, stopBits, flowControl }: SerialSettings): number[] {
    for (const name of ANSWERED) this.due[name]++;
    this.answers = {};
    return [
      ...command(COMMAND.control, FLOW_CONTROLS.indexOf(flowControl) + 1),
      ...command(COMMAND.baudRate, ...[24, 16, 8, 0].map((shift) => baudRate >> shift & 0xff)),
      ...command(COMMAND.dataBits, dataBits),
      ...command(COMMAND.parity, PARITIES.indexOf(parity) + 1),
      ...command(COMMAND.stopBits, stopBits),
    ];
  }

  /** Takes a command of the server's. It ignores any that is no such answer. */
  receive(code: number, value: readonly number[]): void {
    const [first] = value;
    if (code === COMMAND.control) this.answers.flowControl = this.flowControlOf(first);
    const name = ANSWERED.find((name) => COMMAND[name] === code);
    if (name === undefined || this.due[name] === 0 || --this.due[name] > 0) return;
    this.answers[name] = {
      // sredird sends four more bytes.
      baudRate: value.slice(0, 4).reduce((rate, byte) => rate * 256 + byte, 0),
      dataBits: first,
      parity: PARITIES[first - 1],
      stopBits: STOP_BITS[first - 1],
    }[name];
  }

  get isAnswered(): boolean {
    return ANSWERED.every((name) => this.due[name] === 0);
  }

  /** After a timeout, stops expecting the answers that the server has left out, and names them. */
  takeSkipped(): string[] {
    const skipped = ANSWERED.filter((name) => this.due[name] > 0);
    // If it has given none, it is only slow, and they will still come.
    if (skipped.length === ANSWERED.length) return [];
    for (const name of skipped) this.due[name] = 0;
    return skipped;
  }

  /** Describes each setting that the server says it has made other than `wanted`. */
  differences(wanted: SerialSettings): string[] {
    const { answers } = this;
    const answered = ANSWERED.filter((name) => name in answers);
    const names = answers.flowControl ? [...answered, "flowControl" as const] : answered;
    return names
      .filter((name) =>
        name === "baudRate"
          ? !ratesAgree(wanted.baudRate, answers.baudRate as number)
          : answers[name] !== wanted[name]
      )
      .map((name) => `${name} ${show(answers[name])} in place of ${show(wanted[name])}`);
  }

  /** The same command answers for the modem lines and breaks, with higher values. */
  private flowControlOf(value: number): string | number | undefined {
    return FLOW_CONTROLS[value - 1] ?? this.answers.flowControl;
  }
}
