export { listPorts, type PortInfo, type UsbInfo } from "./list-ports.ts";
export { openSerial } from "./open-serial.ts";
export type { SerialOptions, TerminalOptions } from "./options.ts";
export type { SerialPort } from "./port.ts";
export { openPty, type Pty } from "./pty.ts";
export type { Rs485Settings, SerialSettings } from "./settings.ts";
export type { InputSignals, LineErrors, OutputSignals } from "./uart.ts";
