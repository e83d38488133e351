import { openPty, openSerial } from "@pendant/hal";
import { main, scope } from "@pendant/task";

void main(scope(async (s) => {
  const device = s.use(await openPty());
  const port = s.use(await openSerial(device.path, { baudRate: 9600 }));
  await device.writeLine("hello");
  console.log((await port.readLine()).data);
}));
