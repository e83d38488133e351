/**
 * On Node 26.10, the reads of an open `serialport` stall until some other callback runs their
 * microtasks. This supplies one.
 * @param {import("serialport").SerialPort} port
 */
export function unstall(port) {
  port.port.poller.on("readable", () => setImmediate(() => {}));
}
