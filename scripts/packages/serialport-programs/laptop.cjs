// Poses as a system on which hal has no back end of its own, and then sends a line: `path`
const process = require("node:process");

// The original binding must still find its build for this machine.
process.env.npm_config_arch = process.arch;
Object.defineProperty(process, "arch", { value: "riscv64" });

const { SerialPort } = require("serialport");
const port = new SerialPort({ path: process.argv[2], baudRate: 9600 });
port.on("error", (error) => console.log(error.message));
port.on("open", () => port.write("hello\n", () => port.close()));
