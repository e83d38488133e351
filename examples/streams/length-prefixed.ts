// Frames that start with their length, as two big-endian bytes. Reading the length and then the
// body would lose the place at a timeout between the two. A framer takes both or neither.
import { type Framer, pipe } from "@pendant/streams";

const lengthPrefixed: Framer<Uint8Array> = (bytes) => {
  if (bytes.length < 2) return undefined;
  const length = 2 + (bytes[0] << 8 | bytes[1]);
  return bytes.length < length ? undefined : { value: bytes.slice(2, length), length };
};

const { reader, writer } = pipe({ timeout: 10 });

for (const chunk of [[0, 3, 1], [2, 3, 0, 1, 9], []]) {
  await writer.write(Uint8Array.from(chunk));
  const frame = await reader.readFrame(lengthPrefixed);
  console.log(frame.status === "data" ? frame.data.join(" ") : frame.status);
}
