import { Notification } from "@pendant/futures";
import { DeviceError, openPty, openSerial, type SerialPort } from "@pendant/hal";
import { SimulatedSerial } from "@pendant/hal/sim";
import type { Writer } from "@pendant/streams";
import { type Scope, scope, sleep, type Task } from "@pendant/task";
import { Feed } from "./feed.ts";
import { gateway, type Outputs } from "./gateway.ts";
import { formatSentence } from "./nmea.ts";

const OPTIONS = { baudRate: 115_200 };
const SILENCE = 600;
const FIX_PERIOD = 150;

/** A receiver that is plugged in: its own end of the line, and the way to open the other. */
interface Receiver {
  readonly device: Writer;
  open(): Task<SerialPort>;
  unplug(): void;
}

/** Runs the gateway on a receiver that falls silent, garbles a line and is unplugged. */
export function demo(isLinux: boolean, outputs: Outputs): Task<void> {
  const where = isLinux ? "on a pseudo-terminal" : "in memory";
  console.error(`No --port, so this is a simulated receiver ${where}. See --help.`);
  return scope(function* (s) {
    let receiver: Receiver | undefined = yield* plugIn(s, isLinux);
    const opened = new Notification();
    function* open(): Task<SerialPort> {
      const port = yield* (receiver?.open() ?? absent());
      opened.notify();
      return port;
    }
    s.background(gateway([new Feed("demo", open, { silence: SILENCE })], outputs));

    yield* opened.wait();
    yield* sendFixes(receiver.device, [0, 1, 2]);
    yield* sleep(SILENCE * 1.5);
    yield* receiver.device.write(fix(3).replace("N", "S"));
    yield* sendFixes(receiver.device, [4, 5]);

    receiver.unplug();
    receiver = undefined;
    yield* sleep(SILENCE);
    receiver = yield* plugIn(s, isLinux);
    yield* opened.wait();
    yield* sendFixes(receiver.device, [6, 7, 8]);
  });
}

function* plugIn(s: Scope, isLinux: boolean): Task<Receiver> {
  if (isLinux) {
    const pty = s.use(yield* openPty());
    return { device: pty, open: () => openSerial(pty.path, OPTIONS), unplug: () => pty.abort() };
  }
  const line = s.use(new SimulatedSerial());
  return { device: line.device, open: () => line.open(OPTIONS), unplug: () => line.unplug() };
}

/** The old path is not tried, since the kernel may have given it to somebody else's terminal. */
function absent(): never {
  const reason = "it is unplugged.";
  throw new DeviceError({ kind: "not-found", operation: "open", path: "demo", reason });
}

function* sendFixes(device: Writer, seconds: number[]): Task<void> {
  for (const second of seconds) {
    yield* device.write(fix(second));
    yield* device.flush();
    yield* sleep(FIX_PERIOD);
  }
}

function fix(second: number): string {
  return formatSentence(`GPGLL,5128.6${second},N,00000.09,W,12000${second},A`);
}
