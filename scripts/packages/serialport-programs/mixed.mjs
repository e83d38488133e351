// One module graph that reaches the core by `require`, through `serialport`, and by `import`.
import { SerialPort } from "serialport";
import { openPty } from "@pendant/hal";
import binding, { isPendant } from "@serialport/bindings-cpp";

const device = await openPty();
const port = new SerialPort({ path: device.path, baudRate: 9600 });
port.write("hello\n");
console.log((await device.readLine()).data, isPendant, binding.autoDetect() === SerialPort.binding);
port.close(() => device.abort());
