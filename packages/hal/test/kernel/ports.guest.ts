import assert from "node:assert/strict";
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { it } from "node:test";
import { CLOSED, EMPTY, timeout } from "@pendant/futures";
import { listPorts, openSerial, waitForPort, watchPorts } from "@pendant/hal";
import { loadSys, replaceSys } from "../../src/sys/sys.ts";
import { unprivilegedAccess } from "../ports-support.ts";
import { plugGadget, unplugGadget } from "./gadget.ts";
import { plugUsb, unplugUsb, USB_SERIAL_NUMBER } from "./guest.ts";

it("an adapter is seen to come and go, and is found once it may be opened", async (t) => {
  t.after(unplugUsb);
  const real = loadSys("a test");
  using _ = replaceSys({ ...real, access: unprivilegedAccess(real) });
  using ports = watchPorts();
  while (ports.tryReceive() !== EMPTY);
  const next = () =>
    ports.receive().then((event) => {
      assert.ok(event !== CLOSED);
      return [event.kind, event.port.path, event.port.usb?.serialNumber];
    });
  const filter = { vendorId: 0x0403, productId: 0x6001, serialNumber: USB_SERIAL_NUMBER };

  for (let round = 0; round < 2; round++) {
    const [added, found] = [next(), waitForPort(filter).then()];
    const path = await plugUsb();
    assert.deepEqual(await added, ["added", path, USB_SERIAL_NUMBER]);

    // The guest has no udev, so the port is root's alone until this test says otherwise.
    const early = await timeout(waitForPort(filter), 50);
    assert.match(early.ok ? "found" : early.error.message, /permission to open/);
    chmodSync(path, 0o666);
    await (await openSerial((await found).path, { baudRate: 9600 })).close();

    const removed = next();
    await unplugUsb();
    assert.deepEqual(await removed, ["removed", path, USB_SERIAL_NUMBER]);
  }
});

it("two adapters are told apart by their locations, and by links that come late", async (t) => {
  t.after(unplugUsb);
  t.after(unplugGadget);
  t.after(() => rmSync("/dev/serial", { recursive: true, force: true }));
  const adapters = [[await plugUsb(), "0403"], [(await plugGadget("cdc_acm")).path, "1d6b"]];
  for (const [path, vendor] of adapters) {
    const { location } = (await listPorts()).find((port) => port.path === path)!.usb!;
    assert.match(location!, /^\d+-[\d.]+$/);
    assert.equal(readFileSync(`/sys/bus/usb/devices/${location}/idVendor`, "utf8"), `${vendor}\n`);
    assert.equal((await waitForPort({ location })).path, path);

    // The guest has no udev to make the link.
    const byPath = `/dev/serial/by-path/usb-${location}`;
    const found = waitForPort({ byPath }).then();
    assert.equal((await timeout(waitForPort({ byPath }), 50)).ok, false);
    mkdirSync("/dev/serial/by-path", { recursive: true });
    symlinkSync(path.replace("/dev", "../.."), byPath);
    assert.deepEqual([(await found).path, (await found).byPath], [path, byPath]);
  }
});
