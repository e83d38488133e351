// What TypeScript programs import from the binding. It is checked, and not run.
import { autoDetect, type AutoDetectTypes, type PortInfo } from "@serialport/bindings-cpp";
import { SerialPortStream } from "@serialport/stream";
import { SerialPort, type SerialPortOpenOptions } from "serialport";

const options: SerialPortOpenOptions<AutoDetectTypes> = {
  path: "/dev/ttyS0",
  baudRate: 1,
  vmin: 2,
};
export const ports: Promise<PortInfo[]> = SerialPort.list();
export const fd: number | null | undefined = new SerialPort(options).port?.fd;
new SerialPort({ path: "COM1", baudRate: 1, parity: "mark", rtsMode: "toggle" }).set({ dtr: true });
new SerialPortStream({ binding: autoDetect(), path: "/dev/ttyS0", baudRate: 1 });
// @ts-expect-error: the options are really checked.
new SerialPort({ path: "/dev/ttyS0", baudRate: 1, parity: "some" });
