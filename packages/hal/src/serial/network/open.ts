import { boxed, type Result, sleep, timeout } from "@pendant/futures";
import { connect, type Connection } from "@pendant/streams/net";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import type { SerialOptions } from "../options.ts";
import { SerialPort } from "../port.ts";
import type { SerialSettings } from "../settings.ts";
import { DEFAULT_CLOSE_TIMEOUT } from "../transmitter.ts";
import type { NetworkAddress } from "./address.ts";
import { connectError, connectTimeoutError } from "./errors.ts";
import { MAX_UNSENT } from "./link.ts";
import { Rfc2217Uart } from "./rfc2217.ts";
import { TcpUart } from "./tcp.ts";

const DEFAULT_SERVER_TIMEOUT = 5000;
/** An adapter that loses power sends nothing, so only TCP's own checks can notice. */
const KEEP_ALIVE_MS = 10_000;
/** The pauses before each new try at a busy port. A server takes a moment to close its last client's. */
const BUSY_PAUSES = [25, 50, 100, 200, 400];

/** Opens a port on the network. The options must have been checked. */
export function* openNetworkPort(
  path: string,
  address: NetworkAddress,
  settings: SerialSettings,
  options: SerialOptions,
): Steps<SerialPort> {
  const { closeTimeout = DEFAULT_CLOSE_TIMEOUT } = options;
  const serverTimeout = address.serverTimeout ?? options.serverTimeout ?? DEFAULT_SERVER_TIMEOUT;
  if (address.scheme === "tcp") {
    TcpUart.checkSettings(path, settings);
    const connection = yield* connectTo(path, address, serverTimeout);
    return new SerialPort(new TcpUart(path, connection, settings, closeTimeout), options);
  }
  Rfc2217Uart.checkSettings(path, settings);
  for (const pauses = [...BUSY_PAUSES];; yield sleep(pauses.shift()!)) {
    const connection = yield* connectTo(path, address, serverTimeout);
    try {
      const uart = yield* Rfc2217Uart.open(path, connection, settings, {
        ...address,
        serverTimeout,
      });
      return new SerialPort(uart, options);
    } catch (error) {
      // Many a busy server hangs up without a word.
      const mayBeBusy = error instanceof DeviceError &&
        ["busy", "disconnected"].includes(error.kind);
      if (!mayBeBusy || pauses.length === 0) throw error;
    }
  }
}

function* connectTo(path: string, { host, port }: NetworkAddress, ms: number): Steps<Connection> {
  // A `timeout` among the options would limit every later read too.
  const limited = timeout(
    connect({ host, port, keepAlive: KEEP_ALIVE_MS, capacity: MAX_UNSENT }),
    ms,
  );
  const result = (yield boxed({
    pend(cx) {
      try {
        return limited.pend(cx);
      } catch (error) {
        throw connectError(path, error);
      }
    },
    drop: () => limited.drop(),
  })) as Result<Connection>;
  if (result.ok) return result.value;
  throw connectTimeoutError(path, ms);
}
