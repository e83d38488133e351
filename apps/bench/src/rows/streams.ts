import { Buffer } from "node:buffer";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable, type Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { copy, type Framer, Reader } from "@pendant/streams";
import { openReader, openWriter } from "@pendant/streams/file";
import { run, scope, type Task } from "@pendant/task";
import type { Contender, Row } from "../row.ts";

declare const Bun: {
  file(path: string): {
    writer(options: object): { write(text: string): void; end(): Promise<void> };
  };
};

const KIB = 1024;
// Each is 72 bytes with its ending.
const ASCII = "$GPGGA,123519.00,4807.03812,N,01131.00045,E,1,08,0.9,545.4,M,46.9,M*47";
const ACCENTED = "Måling ved østbredden: 12,5 °C, 37 cm over grænsen, 温度正常 ✓";

export function cut(bytes: Buffer, size: number): Buffer[] {
  const count = Math.ceil(bytes.length / size);
  return Array.from({ length: count }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
}

/** Writes straight into a parser, which is the least that a Node pipeline can cost. */
export async function feed<T>(
  parser: NodeJS.ReadWriteStream,
  chunks: Buffer[],
  weigh: (item: T) => number,
): Promise<number> {
  let total = 0;
  parser.on("data", (item) => total += weigh(item));
  const ended = once(parser, "end");
  for (const chunk of chunks) if (!parser.write(chunk)) await once(parser, "drain");
  parser.end();
  await ended;
  return total;
}

function* sumLines(reader: Reader): Task<number> {
  let total = 0;
  for (let line; (line = yield* reader.readLine()).status === "data";) total += line.data.length;
  return total;
}

async function sumLinesAsync(reader: Reader): Promise<number> {
  let total = 0;
  for await (const line of reader.lines()) if (line.status === "data") total += line.data.length;
  return total;
}

function* sumBatches(reader: Reader): Task<number> {
  let total = 0;
  for (let batch; (batch = yield* reader.readLines()).status === "data";) {
    for (const line of batch.data) total += line.length;
  }
  return total;
}

async function sumBatchesAsync(reader: Reader): Promise<number> {
  let total = 0;
  for (let batch; (batch = await reader.readLines()).status === "data";) {
    for (const line of batch.data) total += line.length;
  }
  return total;
}

function readlinePeers(open: () => Readable): Record<string, Contender> {
  const lines = () => createInterface({ input: open(), crlfDelay: Infinity });
  return {
    "readline events": () => async () => {
      let total = 0;
      await once(lines().on("line", (line) => total += line.length), "close");
      return total;
    },
    "readline for await": () => async () => {
      let total = 0;
      for await (const line of lines()) total += line.length;
      return total;
    },
  };
}

/** Knows only CRLF, has no limit, and cannot wait. */
function sumLinesBare(chunks: Buffer[]): number {
  const decoder = new StringDecoder();
  let [total, rest] = [0, ""];
  for (const chunk of chunks) {
    const text = decoder.write(chunk);
    let start = 0;
    for (let end; (end = text.indexOf("\n", start)) >= 0; start = end + 1, rest = "") {
      total += (rest + text.slice(start, end)).slice(0, -1).length;
    }
    rest += text.slice(start);
  }
  return total;
}

function lines(name: string, line: string, count: number, size: number, isBatch = false): Row {
  const [sum, sumAsync] = isBatch ? [sumBatches, sumBatchesAsync] : [sumLines, sumLinesAsync];
  let made: Buffer[] | undefined;
  const chunks = () => made ??= cut(Buffer.from(`${line}\r\n`.repeat(count)), size);
  const stream = () => {
    let next = 0;
    return new Readable({
      read() {
        this.push(chunks()[next++] ?? null);
      },
    });
  };
  return {
    name,
    operations: count,
    expected: count * line.length,
    workload: "lines",
    contenders: {
      "yield*": () => () => run(sum(Reader.from(chunks()))),
      await: () => () => sumAsync(Reader.from(chunks())),
      bare: () => () => sumLinesBare(chunks()),
      split2: async () => {
        const { default: split2 } = await import("split2");
        return () => feed<string>(split2(), chunks(), (line) => line.length);
      },
      ...readlinePeers(stream),
    },
  };
}

/** Gives each contender a file that holds `content`, and the path for another. */
function withFiles(
  content: () => string | Uint8Array,
  contenders: (from: string, to: string) => Record<string, Contender>,
): Record<string, Contender> {
  const names = Object.keys(contenders("", ""));
  return Object.fromEntries(names.map((name) => [name, async () => {
    const directory = fs.mkdtempSync(join(tmpdir(), "pendant-bench-"));
    const [from, to] = [join(directory, "from"), join(directory, "to")];
    fs.writeFileSync(from, content());
    const batch = await contenders(from, to)[name]() as () => unknown;
    return { run: batch, close: () => fs.rmSync(directory, { recursive: true }) };
  }]));
}

const FILE_LINES = 20_000;
const linesFromFile: Row = {
  name: "line, from a file",
  workload: "lines",
  operations: FILE_LINES,
  expected: FILE_LINES * ASCII.length,
  contenders: withFiles(() => `${ASCII}\r\n`.repeat(FILE_LINES), (path) => ({
    "yield*": () => () =>
      run(function* () {
        return yield* sumLines(yield* openReader(path));
      }),
    await: () => async () => sumLinesAsync(await openReader(path)),
    split2: async () => {
      const { default: split2 } = await import("split2");
      return async () => {
        let total = 0;
        const parser = fs.createReadStream(path).pipe(split2());
        await finished(parser.on("data", (line: string) => total += line.length));
        return total;
      };
    },
    ...readlinePeers(() => fs.createReadStream(path)),
  })),
};

const FRAMES = 2000;
const PAYLOAD = Buffer.alloc(30, 1);

function frames(
  name: string,
  frame: Buffer,
  kept: number,
  read: (reader: Reader) => ReturnType<Reader["read"]>,
  peer: (library: typeof import("serialport")) => NodeJS.ReadWriteStream,
): Row {
  const chunks = () => cut(Buffer.alloc(FRAMES * frame.length, frame), 4 * KIB);
  return {
    name,
    workload: "frames",
    operations: FRAMES,
    expected: FRAMES * kept,
    contenders: {
      "yield*": (input = chunks()) => () =>
        run(function* () {
          const reader = Reader.from(input);
          let total = 0;
          for (let got; (got = yield* read(reader)).status === "data";) total += got.data.length;
          return total;
        }),
      await: (input = chunks()) => async () => {
        const reader = Reader.from(input);
        let total = 0;
        for (let got; (got = await read(reader)).status === "data";) total += got.data.length;
        return total;
      },
      // It only copies each frame, and is told where they are.
      bare: (input = Uint8Array.from(Buffer.concat(chunks()))) => () => {
        let total = 0;
        for (let at = 0; at < input.length; at += frame.length) {
          total += input.slice(at, at + kept).length;
        }
        return total;
      },
      serialport: async (input = chunks()) => {
        const library = await import("serialport");
        return () => feed<Buffer>(peer(library), input, (bytes) => bytes.length);
      },
    },
  };
}

const startAndLength: Framer<Uint8Array<ArrayBuffer>> = (bytes) => {
  const length = 2 + bytes[1];
  return bytes.length >= length ? { value: bytes.slice(0, length), length } : undefined;
};

async function writeLinesTo(stream: Writable): Promise<void> {
  for (let i = 0; i < FILE_LINES; i++) if (!stream.write(`${ASCII}\n`)) await once(stream, "drain");
  await finished(stream.end());
}

/** A batch that writes the file at `path`, and gives its size. */
function writing(path: string, batch: () => PromiseLike<unknown>): Contender {
  return () => async () => {
    await batch();
    const { size } = fs.statSync(path);
    fs.rmSync(path);
    return size;
  };
}

const smallWrites: Row = {
  name: "write a line, to a file",
  workload: "writing files",
  only: { "Bun.file": ["bun"] },
  operations: FILE_LINES,
  expected: FILE_LINES * (ASCII.length + 1),
  contenders: withFiles(() => "", (_, path) => ({
    "yield*": writing(path, () =>
      run(function* () {
        const writer = yield* openWriter(path);
        for (let i = 0; i < FILE_LINES; i++) yield* writer.writeLine(ASCII);
        yield* writer.close();
      })),
    await: writing(path, async () => {
      await using writer = await openWriter(path);
      for (let i = 0; i < FILE_LINES; i++) await writer.writeLine(ASCII);
    }),
    "node:stream": writing(path, () => writeLinesTo(fs.createWriteStream(path))),
    "Bun.file": writing(path, async () => {
      const writer = Bun.file(path).writer({ highWaterMark: 64 * KIB });
      for (let i = 0; i < FILE_LINES; i++) writer.write(`${ASCII}\n`);
      await writer.end();
    }),
  })),
};

/** With its default of 64 KiB, node:stream takes longer. */
const LARGE = { highWaterMark: KIB * KIB };
const COPIED_MIB = 16;
const bulkCopy: Row = {
  name: "copy 1 MiB, file to file",
  workload: "writing files",
  operations: COPIED_MIB,
  expected: COPIED_MIB * KIB * KIB,
  contenders: withFiles(() => Buffer.alloc(COPIED_MIB * KIB * KIB, ASCII), (from, to) => ({
    "yield*": writing(to, () =>
      run(scope(function* (s) {
        yield* copy(s.use(yield* openReader(from)), s.use(yield* openWriter(to)));
      }))),
    await: writing(to, async () => {
      await using reader = await openReader(from);
      await using writer = await openWriter(to);
      await copy(reader, writer);
    }),
    "node:stream": writing(
      to,
      () => pipeline(fs.createReadStream(from, LARGE), fs.createWriteStream(to, LARGE)),
    ),
  })),
};

export const rows: Row[] = [
  { ...lines("line, ASCII, 64 KiB chunks", ASCII, 50_000, 64 * KIB), headline: true },
  lines("line, not ASCII, 64 KiB chunks", ACCENTED, 50_000, 64 * KIB),
  lines("line, ASCII, 64-byte chunks", ASCII, 10_000, 64),
  lines("line, not ASCII, 1-byte chunks", ACCENTED, 500, 1),
  lines("line in a batch, ASCII, 64 KiB chunks", ASCII, 50_000, 64 * KIB, true),
  linesFromFile,
  frames(
    "frame, delimited",
    Buffer.concat([PAYLOAD, Buffer.of(0)]),
    PAYLOAD.length,
    (reader) => reader.readUntil(0),
    ({ DelimiterParser }) => new DelimiterParser({ delimiter: [0] }),
  ),
  frames(
    "frame, fixed length",
    PAYLOAD,
    PAYLOAD.length,
    (reader) => reader.readExact(PAYLOAD.length),
    ({ ByteLengthParser }) => new ByteLengthParser({ length: PAYLOAD.length }),
  ),
  frames(
    "frame, length-prefixed",
    Buffer.concat([Buffer.of(0xaa, PAYLOAD.length), PAYLOAD]),
    PAYLOAD.length + 2,
    (reader) => reader.readFrame(startAndLength),
    ({ PacketLengthParser }) => new PacketLengthParser(),
  ),
  smallWrites,
  bulkCopy,
];
