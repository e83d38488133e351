// Consistent Overhead Byte Stuffing: a frame holds no zero byte, so a zero can end it, and the
// reader finds its place again after any noise.
import { type Framer, Reader } from "@pendant/streams";

/** Each block starts with its own length, and stands for its bytes and then a zero. */
function unstuff(stuffed: Uint8Array): Uint8Array | "corrupt" {
  const bytes: number[] = [];
  for (let at = 0; at < stuffed.length;) {
    const code = stuffed[at];
    if (at + code > stuffed.length) return "corrupt";
    bytes.push(...stuffed.subarray(at + 1, at += code));
    if (code < 0xff && at < stuffed.length) bytes.push(0);
  }
  return Uint8Array.from(bytes);
}

const cobs: Framer<Uint8Array | "corrupt"> = (bytes, seen) => {
  const end = bytes.indexOf(0, seen);
  return end < 0 ? undefined : { value: unstuff(bytes.subarray(0, end)), length: end + 1 };
};

const wire = [[3, 17, 34], [2, 51, 0, 9, 9, 0, 1], [1, 0]];
await using reader = Reader.from(wire.map((chunk) => Uint8Array.from(chunk)));

for (let frame; (frame = await reader.readFrame(cobs)).status === "data";) {
  console.log(frame.data === "corrupt" ? frame.data : frame.data.join(" "));
}
