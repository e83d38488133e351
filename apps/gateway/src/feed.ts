import { DeviceError } from "@pendant/hal";
import type { Line, Reader } from "@pendant/streams";
import { SocketError } from "@pendant/streams/net";
import type { Sender } from "@pendant/sync";
import { retry, scope, sleep, type Task } from "@pendant/task";
import { type Fault, type Found, scanLine } from "./nmea.ts";
import { say } from "./status.ts";

/** Far longer than any sentence. It bounds the memory that noise with no line ending can take. */
const MAX_LINE = 4096;
const BACKOFF = { retries: Infinity, minDelay: 200, maxDelay: 5000 };
/** An absent port is reported this many times, and then waited for quietly. */
const REPORTED_ATTEMPTS = 5;

const WARNINGS: Record<Fault, string> = {
  "wrong checksum": "its checksum is wrong",
  "no checksum": "it has no checksum, so it was cut short or comes from an older talker, " +
    "for which there is --unchecked",
  "no sentence": "it holds no sentence. If all are bad, check --baud",
};

/** The sentences of one line. */
export interface Message {
  readonly port: string;
  readonly found: readonly Found[];
}

export interface FeedOptions {
  /** After how many milliseconds without a line to warn. */
  readonly silence: number;
  /** Whether to pass on sentences that have no checksum. */
  readonly unchecked?: boolean;
  /** Whether it is waited for even at the start, as a server that boots more slowly must be. */
  readonly mayBeLate?: boolean;
}

/** The sentences of one port, across any number of unplugs. */
export class Feed {
  readonly name: string;
  private readonly open: () => Task<Reader>;
  private readonly options: FeedOptions;
  private readonly counts = { sentences: 0, "bad lines": 0, silences: 0, reconnects: 0 };
  private readonly warned = new Set<Fault>();
  /** The end of the last piece of an overlong line, where a sentence may have begun. */
  private carried = "";

  constructor(name: string, open: () => Task<Reader>, options: FeedOptions) {
    this.name = name;
    this.open = open;
    this.options = options;
  }

  /** Opens a port that must be there at the start. `follow` opens any other. */
  *openAtStart(): Task<Reader | undefined> {
    return this.options.mayBeLate ? undefined : yield* this.open();
  }

  /** Reads `port`, and after an unplug its successors, until it is cancelled. */
  *follow(port: Reader | undefined, messages: Sender<Message>): Task<never> {
    port ??= yield* this.openWhenBack();
    for (let pause = BACKOFF.minDelay;; this.counts.reconnects++) {
      this.say("connected");
      const { sentences } = this.counts;
      try {
        yield* this.listen(port, messages);
        this.say("lost. The other end closed it.");
      } catch (error) {
        if (!isLoss(error)) throw error;
        this.say(`lost. ${error.message}`);
      }
      this.carried = "";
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

  private listen(port: Reader, messages: Sender<Message>): Task<void> {
    return scope(function* (s) {
      s.use(port);
      s.defer(() => this.sendLeftOver(port, messages));
      for (let wasSilent = false;;) {
        // Room first: a slow output then holds up the read, and a cancel finds no line in hand.
        using room = yield* messages.reserve();
        const line = yield* port.readLine({ timeout: this.options.silence, maxLength: MAX_LINE });
        if (line.status === "finished") return;
        const isSilent = line.status === "timeout";
        if (isSilent !== wasSilent) this.noteSilence(wasSilent = isSilent);
        const message = isSilent ? undefined : this.accept(line);
        if (message !== undefined) room?.commit(message);
      }
    }, { self: this });
  }

  /** A port reads ahead, so on a cancel it may hold lines that nobody has asked for yet. */
  private *sendLeftOver(port: Reader, messages: Sender<Message>): Task<void> {
    const lines = port.drainLines({ maxLength: MAX_LINE });
    port.abort();
    for (const message of lines.flatMap((line) => this.accept(line) ?? [])) {
      yield* messages.send(message);
    }
  }

  private openWhenBack(): Task<Reader> {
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
  private accept({ data, fragment }: Line): Message | undefined {
    const { found, fault, rest } = fragment
      ? scanLine(this.carried + data)
      : scanLine(data, this.options.unchecked);
    this.carried = fragment ? rest.slice(-MAX_LINE) : "";
    this.counts.sentences += found.length;
    if (fault !== undefined) this.noteFault(fault);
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
