import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { openPty, openSerial } from "@pendant/hal";
import { all, main, scope } from "@pendant/task";

await main(scope(async (s) => {
  const device = s.use(await openPty());
  const port = s.use(await openSerial(device.path, { baudRate: 115_200 }));
  await assert.rejects(async () => await openSerial("absent", { baudRate: 9600 }), {
    code: "ENOENT",
  });

  // A timeout loses nothing.
  await device.write("21.");
  assert.equal((await port.readLine({ timeout: 20 })).status, "timeout");
  await device.write("5\r\n");
  assert.equal((await port.readLine()).data, "21.5");

  // This is more than the kernel holds, so both sides must wait.
  const sent = randomBytes(200_000);
  const [, { data }] = await all([port.write(sent), device.readExact(sent.length)]);
  assert.ok(sent.equals(Buffer.from(data)));
  await port.flush();

  device.abort();
  await assert.rejects(async () => await port.readLine(), { kind: "disconnected" });
}));
console.log("passed");
