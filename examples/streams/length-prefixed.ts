// Frames that start with their length, as two big-endian bytes. Reading the length and then the
// body would lose the place at a timeout between the two. A framer takes both or neither.
import { pipe } from "@pendant/streams";
import { BadFrame, lengthPrefixed } from "@pendant/streams/framing";

const packets = lengthPrefixed({ lengthBytes: 2, byteOrder: "big" });
const { reader, writer } = pipe({ timeout: 10 });

for (const chunk of [[0, 3, 1], [2, 3, 0, 1, 9], []]) {
  await writer.write(Uint8Array.from(chunk));
  const frame = await reader.readFrame(packets);
  if (frame.status !== "data") console.log(frame.status);
  else console.log(frame.data instanceof BadFrame ? frame.data.reason : frame.data.join(" "));
}
