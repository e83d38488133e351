// Network paths through the binding, against Debian's ser2net in front of a pseudo-terminal.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { autoDetect } from "@pendant/serialport";
import { run, Scope } from "@pendant/task";
import { SerialPortStream } from "@serialport/stream";
import { needsSer2net, ser2netIn } from "../../hal/test/ser2net.ts";
import { assertWaiting, openAt, plugIn, readExact, readText } from "./support.ts";

const binding = autoDetect();

/** Runs `body` with a server, which outlives the ports that it closes. */
async function withServer(t, kind: "tcp" | "rfc2217", body): Promise<void> {
  const device = await plugIn(t);
  await using s = new Scope();
  await body({ device, ...await run(ser2netIn(s, kind, device.path)) });
}

for (const kind of ["tcp", "rfc2217"] as const) {
  describe(`a port at ${kind}://`, needsSer2net, () => {
    test("carries every byte value, flushes, and cancels a read at a close", (t) =>
      withServer(t, kind, async ({ device, url }) => {
        const port = await openAt(t, binding, url, { baudRate: 115_200 });
        const all = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
        await Promise.all([port.write(all), port.drain()]);
        await device.write((await device.readExact(256)).data);
        assert.deepEqual(await readExact(port, 256), all);
        await port.flush();
        await port.write(Buffer.from("after"));
        assert.equal((await device.readUntil("after")).data, "");
        assert.equal(port.fd, null);
        const reading = readText(port);
        await assertWaiting(reading);
        await Promise.all([assert.rejects(reading, { canceled: true }), port.close()]);
      }));

    test('has the loss of its server be a "close" event with disconnected', (t) =>
      withServer(t, kind, async ({ url, stop }) => {
        const port = new SerialPortStream({ binding, path: url, baudRate: 9600 });
        await once(port.resume(), "open");
        const [[error]] = await Promise.all([once(port, "close"), stop()]);
        assert.equal(error.disconnected, true);
        await assert.rejects(promisify(port.open).call(port), { name: "DeviceError" });
      }));

    test(`${kind === "tcp" ? "refuses" : "takes"} update and set`, (t) =>
      withServer(t, kind, async ({ device, url }) => {
        const port = await openAt(t, binding, url);
        const calls = [() => port.update({ baudRate: 57_600 }), () => port.set({ dtr: true })];
        for (const call of calls) {
          await (kind === "tcp" ? assert.rejects(call, { kind: "unsupported" }) : call());
        }
        const { baudRate } = await port.getBaudRate();
        assert.equal(baudRate, kind === "tcp" ? 9600 : 57_600);
        if (kind === "rfc2217") {
          assert.equal(String(execFileSync("stty", ["-F", device.path, "speed"])), "57600\n");
        }
        await port.close();
      }));
  });
}
