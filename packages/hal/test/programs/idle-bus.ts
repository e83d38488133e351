// This thread is told that /dev/null is an I2C adapter. The one that makes the transfer is not.
import { type DeviceError, openI2c } from "@pendant/hal";
import { I2C_FUNC_I2C } from "../../src/i2c/abi.ts";
import { loadSys, replaceSys } from "../../src/sys/sys.ts";

replaceSys({
  ...loadSys("/dev/null"),
  ioctl(_fd, _request, argument) {
    if (typeof argument !== "number") argument[0] = I2C_FUNC_I2C;
    return 0;
  },
});
const bus = await openI2c("/dev/null");
await bus.device(0x50).read(1).catch((error) => {
  console.log((error as DeviceError).kind, (error as DeviceError).code);
});
