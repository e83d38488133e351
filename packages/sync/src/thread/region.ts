import { UsageError } from "@pendant/futures";

const TAGS = { ThreadMutex: 0x50644d31, ThreadNotification: 0x50644e31, ThreadChannel: 0x50644331 };

type Kind = keyof typeof TAGS;

/** The shared memory of one primitive. Its first word says which kind that is. */
export class Region {
  readonly words: Int32Array<SharedArrayBuffer>;
  /** Whether another thread could have the memory, and so could end a blocking wait. */
  mayBeShared: boolean;

  private constructor(buffer: SharedArrayBuffer, mayBeShared: boolean) {
    this.words = new Int32Array(buffer);
    this.mayBeShared = mayBeShared;
  }

  /** Allocates new memory. */
  static create(kind: Kind, byteLength: number): Region {
    const region = new Region(new SharedArrayBuffer(byteLength), false);
    region.words[0] = TAGS[kind];
    return region;
  }

  /** Uses the memory that another object made. */
  static join(kind: Kind, buffer: SharedArrayBuffer): Region {
    const hasTag = buffer instanceof SharedArrayBuffer && buffer.byteLength >= 4;
    if (hasTag && new Int32Array(buffer, 0, 1)[0] === TAGS[kind]) return new Region(buffer, true);
    throw new UsageError(
      `This is not the memory of a ${kind}. Pass the \`buffer\` of one to the other thread.`,
    );
  }

  /** Joins if given any argument: an `undefined` that was meant to be memory must be refused. */
  static createOrJoin(kind: Kind, byteLength: number, shared: [] | [SharedArrayBuffer]): Region {
    return shared.length === 0 ? Region.create(kind, byteLength) : Region.join(kind, shared[0]);
  }

  /** Gives the memory, to pass to another thread. */
  share(): SharedArrayBuffer {
    this.mayBeShared = true;
    return this.words.buffer;
  }
}
