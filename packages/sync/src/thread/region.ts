import { UsageError } from "@pendant/futures";

const TAGS = { ThreadMutex: 0x50644d31, ThreadNotification: 0x50644e31, ThreadChannel: 0x50644331 };

/** The shared memory of one primitive. Its first word says which kind that is. */
export class Region {
  readonly words: Int32Array<SharedArrayBuffer>;
  /** Whether another thread could have the memory, and so could end a blocking wait. */
  mayBeShared: boolean;

  /** Takes `source` as the bytes to allocate, or as memory that another object made. */
  constructor(kind: keyof typeof TAGS, source: number | SharedArrayBuffer) {
    this.mayBeShared = typeof source !== "number";
    if (typeof source === "number") {
      this.words = new Int32Array(new SharedArrayBuffer(source));
      this.words[0] = TAGS[kind];
    } else if (tagOf(source) === TAGS[kind]) this.words = new Int32Array(source);
    else {
      throw new UsageError(
        `This is not the memory of a ${kind}. Pass the \`buffer\` of one to the other thread.`,
      );
    }
  }

  share(): SharedArrayBuffer {
    this.mayBeShared = true;
    return this.words.buffer;
  }
}

function tagOf(source: unknown): number | undefined {
  if (!(source instanceof SharedArrayBuffer) || source.byteLength < 4) return undefined;
  return new Int32Array(source, 0, 1)[0];
}
