// Does one thing with a port, and leaves the end of the process to the binding.
import process from "node:process";
import { SerialPortStream } from "@serialport/stream";
import { FLOOD, loadBinding } from "../support.ts";

const [which, path, action] = process.argv.slice(2);
const binding = (await loadBinding(which)).autoDetect();
const port = new SerialPortStream({ binding, path, baudRate: 9600 }, () => {
  if (action === "read") port.once("data", (data) => port.close(() => console.log(`${data}`)));
  if (action === "write") port.write(FLOOD, () => console.log("written"));
  if (action === "exit when written") port.write("last words", () => process.exit(0));
  if (action === "exit while writing") {
    port.write(FLOOD);
    setTimeout(() => process.exit(0), 20);
  }
  console.log("open");
});
