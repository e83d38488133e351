// The framers of @pendant/streams/framing, beside the nearest of serialport's parsers.
import { Buffer } from "node:buffer";
import { Reader } from "@pendant/streams";
import { cobs, type Codec, lengthPrefixed, slip } from "@pendant/streams/framing";
import { run } from "@pendant/task";
import type { Row } from "../row.ts";
import { cut, feed } from "./streams.ts";

const FRAMES = 2000;
/** Each framing has a byte to escape. */
const PAYLOAD = Uint8Array.from({ length: 30 }, (_, index) => [0, 0xc0][index - 10] ?? 1 + index);

function row(
  name: string,
  codec: Codec,
  peer: (library: typeof import("serialport")) => NodeJS.ReadWriteStream,
): Row {
  const frame = codec.encode(PAYLOAD);
  const chunks = (): Buffer[] => cut(Buffer.alloc(FRAMES * frame.length, frame), 4096);
  const weigh = (item: unknown): number => Number(item instanceof Uint8Array && item.length > 0);
  return {
    name: `framer, ${name}`,
    workload: "frames",
    operations: FRAMES,
    expected: FRAMES,
    contenders: {
      "yield*": (input = chunks()) => () =>
        run(function* () {
          const reader = Reader.from(input);
          let count = 0;
          for (let got; (got = yield* reader.readFrame(codec)).status === "data";) {
            count += weigh(got.data);
          }
          return count;
        }),
      await: (input = chunks()) => async () => {
        const reader = Reader.from(input);
        let count = 0;
        for (let got; (got = await reader.readFrame(codec)).status === "data";) {
          count += weigh(got.data);
        }
        return count;
      },
      serialport: async (input = chunks()) => {
        const library = await import("serialport");
        return () => feed(peer(library), input, weigh);
      },
    },
  };
}

export const rows: Row[] = [
  // serialport has no COBS, so its parser only finds the frames, and leaves them encoded.
  row("COBS", cobs, ({ DelimiterParser }) => new DelimiterParser({ delimiter: [0] })),
  row("SLIP", slip, ({ SlipDecoder }) => new SlipDecoder()),
  row(
    "length-prefixed",
    lengthPrefixed({ start: Uint8Array.of(0xaa), lengthBytes: 1 }),
    ({ PacketLengthParser }) => new PacketLengthParser(),
  ),
];
