import type { Future } from "@pendant/futures";
import { DeviceError } from "@pendant/hal";
import type { Line, ReadResult } from "@pendant/streams";
import { SocketError } from "@pendant/streams/net";
import type { Sender } from "@pendant/sync";
import { retry, scope, sleep, type Task } from "@pendant/task";
import { AisParts } from "./ais.ts";
import { type Fault, type Found, scanLine } from "./nmea.ts";
import { say } from "./status.ts";

/**
 * Far longer than any sentence. It bounds the memory that noise with no line ending can take. A
 * longer line is searched in pieces, and each piece without a sentence counts as a bad line.
 */
export const MAX_LINE = 4096;
const BACKOFF = { retries: Infinity, minDelay: 200, maxDelay: 5000 };
/** An absent port is reported this many times, and then waited for quietly. */
const REPORTED_ATTEMPTS = 5;

const WARNINGS: Record<Fault, string> = {
  "wrong checksum": "its checksum is wrong",
  "no checksum": "it has no checksum, so it was cut short or comes from an older talker, " +
    "for which there is --unchecked",
  "no sentence": "it holds no sentence. If all are bad, check --baud",
  "lone part": "it is a part of an AIS message whose other parts did not come",
};

/** A line, with who sent it if its port has several senders. */
export interface SentLine extends Line {
  readonly sender?: string;
}

/** What a feed needs of a port. Any `Reader` has it. */
export interface Lines extends AsyncDisposable {
  readLine(
    options: { timeout: number; maxLength: number },
  ): Future<ReadResult<SentLine>> | Task<ReadResult<SentLine>>;
  drainLines(options: { maxLength: number }): SentLine[];
  abort(): void;
}

/** Sentences that go out together: those of one line, or all the parts of an AIS message. */
export interface Message {
  readonly port: string;
  readonly found: readonly Found[];
}

export interface FeedOptions {
  /** After how many milliseconds without a line to warn. */
  readonly silence: number;
  /** After how many milliseconds without a line to open the port again. By default, never. */
  readonly reconnect?: number;
  /** Whether to pass on sentences that have no checksum. */
  readonly unchecked?: boolean;
  /** Whether it is waited for even at the start, as a server that boots more slowly must be. */
  readonly mayBeLate?: boolean;
}

/** The sentences of one port, across any number of unplugs. */
export class Feed {
  readonly name: string;
  private readonly open: () => Task<Lines>;
  private readonly options: FeedOptions;
  private readonly counts = { sentences: 0, "bad lines": 0, silences: 0, reconnects: 0 };
  private readonly warned = new Set<Fault>();
  /** The end of the last piece of an overlong line, where a sentence may have begun. */
  private carried = { sender: undefined as string | undefined, text: "" };
  private readonly aisParts = new AisParts(() => this.noteFault("lone part"));

  constructor(name: string, open: () => Task<Lines>, options: FeedOptions) {
    this.name = name;
    this.open = open;
    this.options = options;
  }

  /** Opens a port that must be there at the start. `follow` opens any other. */
  *openAtStart(): Task<Lines | undefined> {
    return this.options.mayBeLate ? undefined : yield* this.open();
  }

  /** Reads `port`, and after an unplug its successors, until it is cancelled. */
  *follow(port: Lines | undefined, messages: Sender<Message>): Task<never> {
    port ??= yield* this.openWhenBack();
    for (let pause = BACKOFF.minDelay;; this.counts.reconnects++) {
      this.say("connected");
      const { sentences } = this.counts;
      try {
        this.say(`lost. ${yield* this.listen(port, messages)}`);
      } catch (error) {
        if (!isLoss(error)) throw error;
        this.say(`lost. ${error.message}`);
      }
      // A port that opens and then fails at once must not be reopened in a tight loop.
      if (this.counts.sentences > sentences) pause = BACKOFF.minDelay;
      yield* sleep(pause);
      pause = Math.min(2 * pause, BACKOFF.maxDelay);
      port = yield* this.openWhenBack();
    }
  }

  printSummary(): void {
    this.say(Object.entries(this.counts).map(([name, count]) => `${name} ${count}`).join(", "));
  }

  /** Reads until the port ends or has been silent for too long, and says which. */
  private listen(port: Lines, messages: Sender<Message>): Task<string> {
    const { silence, reconnect = Infinity } = this.options;
    return scope(function* (s) {
      s.use(port);
      s.defer(() => this.sendLeftOver(port, messages));
      for (let wasSilent = false;;) {
        // Room first: a slow output then holds up the read, and a cancel finds no line in hand.
        using room = yield* messages.reserve();
        const timeout: number = wasSilent ? reconnect - silence : Math.min(silence, reconnect);
        const line: ReadResult<SentLine> = yield* port.readLine({ timeout, maxLength: MAX_LINE });
        if (line.status === "finished") return "The other end closed it.";
        const isSilent: boolean = line.status === "timeout";
        if (isSilent && (wasSilent || reconnect <= silence)) return `No line for ${reconnect} ms.`;
        if (isSilent !== wasSilent) this.noteSilence(wasSilent = isSilent);
        const message = line.status === "data" ? this.accept(line) : undefined;
        if (message !== undefined) room?.commit(message);
      }
    }, { self: this });
  }

  /** A port reads ahead, so on a cancel it may hold lines that nobody has asked for yet. */
  private *sendLeftOver(port: Lines, messages: Sender<Message>): Task<void> {
    const lines = port.drainLines({ maxLength: MAX_LINE });
    port.abort();
    const last = lines.flatMap((line) => this.accept(line) ?? []);
    // What the port's successor sends does not go on from here.
    this.carried.text = "";
    this.aisParts.clear();
    for (const message of last) yield* messages.send(message);
  }

  private openWhenBack(): Task<Lines> {
    return retry(this.open, {
      ...BACKOFF,
      shouldRetry: isLoss,
      onRetry: (error, attempt, delay) => {
        if (attempt > REPORTED_ATTEMPTS) return;
        this.say(`${causeOf(error as Error)}; trying again in ${Math.round(delay)} ms`);
      },
    });
  }

  /** Counts a line, and gives its message if it holds a valid sentence. */
  private accept({ data, fragment, sender }: SentLine): Message | undefined {
    const carried = this.carried.sender === sender ? this.carried.text : "";
    const scan = fragment ? scanLine(carried + data) : scanLine(data, this.options.unchecked);
    this.carried = { sender, text: fragment ? scan.rest.slice(-MAX_LINE) : "" };
    const found = scan.found.flatMap((one) => this.aisParts.add(one, sender));
    this.counts.sentences += found.length;
    if (scan.fault !== undefined) this.noteFault(scan.fault);
    return found.length > 0 ? { port: this.name, found } : undefined;
  }

  private noteFault(fault: Fault): void {
    this.counts["bad lines"]++;
    if (this.warned.has(fault)) return;
    this.warned.add(fault);
    this.say(`skipped a bad line: ${WARNINGS[fault]}. Any more like it are only counted`);
  }

  private noteSilence(isSilent: boolean): void {
    if (isSilent) this.counts.silences++;
    this.say(isSilent ? `silent: no line for ${this.options.silence} ms` : "talking again");
  }

  private say(status: string): void {
    say(`${this.name}: ${status}`);
  }
}

/** A word for a port that is absent, and the whole message for what the user may have to mend. */
function causeOf(error: Error): string {
  if (!(error instanceof DeviceError && error.kind === "not-found")) return error.message;
  return error.cause instanceof SocketError ? error.cause.code ?? error.kind : error.kind;
}

/** Whether `error` says that a port has gone, and not that the gateway has a bug. */
export function isLoss(error: unknown): error is DeviceError | SocketError {
  return error instanceof DeviceError || error instanceof SocketError;
}
