// Consistent Overhead Byte Stuffing: a frame holds no zero byte, so a zero can end it, and the
// reader finds its place again after any noise.
import { Reader } from "@pendant/streams";
import { BadFrame, cobs } from "@pendant/streams/framing";

const wire = [[3, 17, 34], [2, 51, 0, 9, 9, 0, 1], [1, 0]];
await using reader = Reader.from(wire.map((chunk) => Uint8Array.from(chunk)));

for (let frame; (frame = await reader.readFrame(cobs)).status === "data";) {
  console.log(frame.data instanceof BadFrame ? frame.data.reason : frame.data.join(" "));
}
