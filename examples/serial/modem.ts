// Talks to a cellular modem in AT commands (ITU-T V.250, 3GPP TS 27.005).
// With no arguments it uses a simulated one: modem.ts [/dev/ttyUSB2]
import process from "node:process";
import { openSerial, type SerialPort } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import { Mutex } from "@pendant/sync";
import { main, scope, type Task, withTimeout } from "@pendant/task";

const FAILURE = /^(ERROR|NO CARRIER|BUSY|\+CM[ES] ERROR.*)$/;
/** Lines that a modem sends unasked, even in the middle of a reply. */
const NOTICE = /^(RING|\+CMTI:.*|\+CLIP:.*)$/;
const SUBMIT = "\x1a";
const ESCAPE = "\x1b";

/** A modem that any number of tasks can share. */
export class Modem {
  private readonly port: SerialPort;
  private readonly onNotice: (line: string) => void;
  private readonly turn = new Mutex();
  /** Whether a command was given up, so that its reply may still come. */
  private isOutOfStep = false;

  /** `onNotice` takes the unsolicited lines that are met while reading replies. */
  constructor(port: SerialPort, onNotice: (line: string) => void) {
    this.port = port;
    this.onNotice = onNotice;
  }

  /**
   * Sends a command, and gives the lines before "OK".
   * @throws {Error} if the modem refuses it, or `TimeoutError`.
   */
  command(command: string, limit = 1000): Task<string[]> {
    return this.converse(this.ask(command), limit);
  }

  /** Sends a text message, in text mode, and gives its reference number. */
  *sendText(number: string, text: string): Task<number> {
    if (!/^\+?\d+$/.test(number) || !/^[ -~]{0,160}$/.test(text)) {
      throw new RangeError("A message needs a number in digits, and up to 160 ASCII characters.");
    }
    const [reply] = yield* this.converse(this.submit(`AT+CMGS="${number}"`, text), 60_000);
    return Number(reply.replace("+CMGS:", ""));
  }

  private *converse(dialogue: Task<string[]>, limit: number): Task<string[]> {
    using _ = yield* this.turn.lock();
    if (this.isOutOfStep) yield* withTimeout(this.getInStep(), limit);
    this.isOutOfStep = true;
    return yield* withTimeout(dialogue, limit);
  }

  /** Leaves any prompt, then skips old replies up to the answer to a question that none can share. */
  private *getInStep(): Task<void> {
    yield* this.port.write(`${ESCAPE}AT+CMGF?\r`);
    while (!(yield* this.line()).startsWith("+CMGF:"));
    while ((yield* this.line()) !== "OK");
  }

  private *ask(command: string): Task<string[]> {
    yield* this.port.write(`${command}\r`);
    return yield* this.reply(command);
  }

  private *submit(command: string, text: string): Task<string[]> {
    yield* this.port.write(`${command}\r`);
    // The prompt has no line ending, so no read of lines would ever give it.
    for (;;) {
      const found = yield* this.port.readUntil(["> ", "\r\n"]);
      if (found.status !== "data" || found.delimiter === "> ") break;
      if (NOTICE.test(found.data)) this.onNotice(found.data);
      this.throwIfRefused(command, found.data);
    }
    yield* this.port.write(text + SUBMIT);
    return (yield* this.reply(command)).filter((line) => line.startsWith("+CMGS:"));
  }

  private *reply(command: string): Task<string[]> {
    const lines: string[] = [];
    for (let line; (line = yield* this.line()) !== "OK";) {
      this.throwIfRefused(command, line);
      // A modem echoes commands until it is told not to.
      if (line !== command) lines.push(line);
    }
    this.isOutOfStep = false;
    return lines;
  }

  private throwIfRefused(command: string, line: string): void {
    if (!FAILURE.test(line)) return;
    this.isOutOfStep = false;
    throw new Error(`The modem answered ${command} with ${line}`);
  }

  private *line(): Task<string> {
    for (;;) {
      const line = yield* this.port.readLine();
      if (line.status !== "data" || line.data === "") continue;
      if (!NOTICE.test(line.data)) return line.data;
      this.onNotice(line.data);
    }
  }
}

const REPLIES = {
  "AT+CMGF=1": "\r\nOK\r\n",
  "AT+CGMI": "AT+CGMI\r\r\nPendant\r\n\r\nOK\r\n",
  "AT+CSQ": "\r\nRING\r\n\r\n+CSQ: 21,99\r\n\r\nOK\r\n",
};

if (import.meta.main) {
  await main(scope(function* (s) {
    const [path, options] = [process.argv[2], { baudRate: 115_200 }];
    const simulated = s.use(new SimulatedSerial());
    s.background(simulated.respond(REPLIES, { delay: 20 }));
    const port = s.use(yield* path ? openSerial(path, options) : simulated.open(options));
    const modem = new Modem(port, (line) => console.log(`notice: ${line}`));
    yield* modem.command("AT+CMGF=1");
    console.log(`maker: ${yield* modem.command("AT+CGMI")}`);
    console.log(`signal: ${yield* modem.command("AT+CSQ")}`);
  }));
}
