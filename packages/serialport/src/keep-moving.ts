import { clearImmediate, setImmediate } from "node:timers";
import type { LinuxPortBinding } from "./port.ts";

/**
 * Has the reads and writes of a port of the original binding go on promptly. Its poller calls back
 * outside any callback scope, so on Node 26 they would stall until some other callback ran.
 */
export function keepMoving(port: LinuxPortBinding): LinuxPortBinding {
  const [read, write] = [port.read.bind(port), port.write.bind(port)];
  port.read = (buffer, offset, length) => withCallbackEachTurn(read(buffer, offset, length));
  port.write = (buffer) => withCallbackEachTurn(write(buffer));
  return port;
}

/** An unreferenced immediate runs at the end of each turn of the event loop, and causes no turn. */
function withCallbackEachTurn<T>(call: Promise<T>): Promise<T> {
  let immediate: ReturnType<typeof setImmediate>;
  const arm = (): void => void (immediate = setImmediate(arm).unref());
  arm();
  return call.finally(() => clearImmediate(immediate));
}
