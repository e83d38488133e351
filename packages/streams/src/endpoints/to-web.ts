import { Closing } from "../closing.ts";
import { CHUNK_SIZE } from "../options.ts";
import { SomeBytes } from "../read/bytes.ts";
import type { Input } from "../read/input.ts";
import { Read } from "../read/read.ts";
import type { Output } from "../write/output.ts";
import { write } from "../write/write.ts";

// A web stream has no way to report a timeout and go on.
const NO_TIMEOUT = { timeout: Infinity };

/** `owner` is the stream to close at the end, if the input is all there is to it. */
export function toReadableStream(
  input: Input,
  owner: { abort(): void } | undefined,
): ReadableStream<Uint8Array> {
  const close = async (): Promise<void> => {
    if (owner === undefined) return input.shut();
    owner.abort();
    await new Closing([input], Infinity);
  };
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      try {
        const result = await new Read(input, Infinity, new SomeBytes(CHUNK_SIZE));
        if (result.status === "data") return controller.enqueue(result.data);
      } catch (error) {
        owner?.abort();
        throw error;
      }
      await close();
      controller.close();
    },
    cancel: close,
  }, { highWaterMark: 0 });
}

export function toWritableStream(output: Output): WritableStream<Uint8Array | string> {
  return new WritableStream<Uint8Array | string>({
    start(controller) {
      // `abort` itself would be called only after a write that is stuck waiting for room.
      const { signal } = controller as { signal?: AbortSignal };
      signal?.addEventListener("abort", () => output.abort());
    },
    async write(chunk) {
      await write(output, chunk, "", NO_TIMEOUT);
    },
    async close() {
      output.close();
      await new Closing([output], Infinity);
    },
    abort: () => output.abort(),
  });
}
