// Poses as a system on which hal has no back end of its own, and then sends a line, or waits for
// echoes: `path [hal | echoes]`
const process = require("node:process");

// The original binding must still find its build for this machine.
process.env.npm_config_arch = process.arch;
Object.defineProperty(process, "arch", { value: "riscv64" });

const [path, library] = process.argv.slice(2);
const report = (error) => console.log(error.message);
if (library === "hal") {
  require("@pendant/hal").openSerial(path, { baudRate: 9600 })
    .then((port) => port.writeLine("hello").then(() => port.close()), report);
} else if (library === "echoes") {
  const port = new (require("serialport").SerialPort)({ path, baudRate: 9600 });
  // With nothing else to wait for, Node would run a stalled read on as it prepared to exit.
  const other = setTimeout(() => {}, 3_600_000);
  port.on("close", () => clearTimeout(other));
  let count = 0;
  port.on("data", () => ++count < 20 ? port.write("a") : port.close(() => console.log(count)));
  port.write("a");
} else {
  const port = new (require("serialport").SerialPort)({ path, baudRate: 9600 });
  port.on("error", report).on("open", () => port.write("hello\n", () => port.close()));
}
