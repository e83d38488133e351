import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { createInterface } from "node:readline";
import { describe, it } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { CLOSED, EMPTY, join, never, timeout, UsageError } from "@pendant/futures";
import { openPty, waitForPort, watchPorts } from "@pendant/hal";
import { run } from "@pendant/task";
import fc from "fast-check";
import { runProgram, startProgram } from "../../../test-support/runtime.ts";
import { FakeMachine, useRoot } from "./ports-support.ts";
import { needsLinux } from "./serial-support.ts";

function setUp(t) {
  const machine = new FakeMachine(fs.mkdtempSync(`${tmpdir()}/pendant-`));
  const opened: string[] = [];
  const replacement = useRoot(machine.root, opened);
  t.after(() => {
    replacement[Symbol.dispose]();
    fs.rmSync(machine.root, { recursive: true });
    assert.deepEqual(opened.filter((path) => path.startsWith("/dev/tty")), []);
  });
  return Object.assign(machine, { opened });
}

const brief = ({ kind, port }) => `${kind} ${port.path} ${port.usb.serialNumber}`;

function take(ports) {
  const events: string[] = [];
  for (let event; (event = ports.tryReceive()) !== EMPTY;) events.push(brief(event));
  return events;
}

async function untilNoWatcherIsOpen() {
  const isWatcher = (fd) => {
    try {
      return /inotify/.test(fs.readlinkSync(`/proc/self/fd/${fd}`));
    } catch {
      return false;
    }
  };
  for (let tries = 0; fs.readdirSync("/proc/self/fd").some(isWatcher); tries++) {
    assert.ok(tries < 2000, "A watcher is still open.");
    await delay(10);
  }
}

describe("watchPorts", needsLinux, () => {
  it("takes back an event that a join abandons", async (t) => {
    const machine = setUp(t);
    machine.plug("ttyUSB0");
    using ports = watchPorts();
    await timeout(join(ports.receive(), never()), 1);
    assert.deepEqual(take(ports), ["added /dev/ttyUSB0 A"]);
  });

  it("gives the ports that are there, and then wakes for each change", async (t) => {
    const machine = setUp(t);
    machine.plug("ttyUSB0");
    using ports = watchPorts();
    assert.deepEqual(take(ports), ["added /dev/ttyUSB0 A"]);
    const added = ports.receive().then(brief);
    machine.plug("ttyACM0", { serial: "B" });
    assert.equal(await added, "added /dev/ttyACM0 B");
    const removed = ports.receive().then(brief);
    // sysfs still lists it.
    machine.removeFile("ttyUSB0");
    assert.equal(await removed, "removed /dev/ttyUSB0 A");
  });

  it("gives nothing for other files or new permissions, and reads nothing while idle", async (t) => {
    const machine = setUp(t);
    machine.plug("ttyUSB0");
    using ports = watchPorts();
    take(ports);
    machine.permit("ttyUSB0");
    fs.writeFileSync(`${machine.root}/dev/sda`, "");
    assert.deepEqual(take(ports), []);
    machine.opened.length = 0;
    assert.equal((await timeout(ports.receive(), 50)).ok, false);
    assert.deepEqual(machine.opened, []);
  });

  it("keeps a receiver's view right through any replugging, however seldom it looks", (t) => {
    const machine = setUp(t);
    const steps = fc.array(fc.constantFrom("ttyUSB0", "ttyUSB1", "look"), { maxLength: 12 });
    const plugged = new Set<string>();
    let seen = new Set<string>();
    const replugged = new Set<string>();
    using ports = watchPorts();
    fc.assert(
      fc.property(steps, (steps) => {
        for (const step of [...steps, "look"]) {
          if (step === "look") {
            const expected = [
              ...[...seen].filter((name) => replugged.has(name)).map((name) => ["removed", name]),
              ...[...plugged].filter((name) => !seen.has(name) || replugged.has(name)).sort()
                .map((name) => ["added", name]),
            ].map(([kind, name]) => `${kind} /dev/${name} A`);
            const events = take(ports);
            assert.deepEqual(events.toSorted(), expected.toSorted());
            assert.doesNotMatch(events.join(), /added.*removed/);
            seen = new Set(plugged);
            replugged.clear();
          } else if (plugged.delete(step)) {
            machine.unplug(step);
            replugged.add(step);
          } else {
            machine.plug(step);
            plugged.add(step);
          }
        }
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it("serves several receivers, through one's cancel, and ends them at the close", async (t) => {
    const machine = setUp(t);
    const ports = watchPorts();
    const [first, second, third] = [1, 2, 3].map(() => run(async () => await ports.receive()));
    await delay(5);
    first.cancel();
    await assert.rejects(first, { name: "CancelledError" });
    machine.plug("ttyUSB0");
    assert.equal(brief(await Promise.race([second, third])), "added /dev/ttyUSB0 A");
    ports.close();
    ports.close();
    assert.ok((await Promise.all([second, third])).includes(CLOSED));
    await untilNoWatcherIsOpen();
  });

  it("lets the process end while it is open and nobody waits", async () => {
    const ending = await runProgram(new URL("./programs/idle-watcher.ts", import.meta.url));
    assert.deepEqual(ending, { code: 0, stdout: "idle\n", stderr: "" });
  });
});

describe("waitForPort", needsLinux, () => {
  it("waits for a match, then for permission, and says which", async (t) => {
    const machine = setUp(t);
    const filter = { vendorId: 0x403, productId: 0x6001, serialNumber: "B", interfaceNumber: 1 };
    const reason = async () => (await timeout(waitForPort(filter), 5)).error.message;
    const found = waitForPort(filter).then();
    const others = [{ serial: "A" }, { product: "6011" }, { port: "00" }];
    others.forEach((other, index) => {
      machine.plug(`ttyUSB${index}`, { serial: "B", port: "01", ...other });
      machine.permit(`ttyUSB${index}`);
    });
    assert.match(await reason(), /vendorId 0x0403, productId 0x6001, serialNumber "B"/);
    machine.plug("ttyUSB7", { serial: "B", port: "01" });
    machine.permit("ttyUSB7", 0o444);
    assert.match(await reason(), /permission to open \/dev\/ttyUSB7/);
    machine.permit("ttyUSB7");
    assert.equal((await found).path, "/dev/ttyUSB7");
    assert.equal((await waitForPort({ vendorId: 0x403 })).path, "/dev/ttyUSB0");
    await untilNoWatcherIsOpen();
  });

  it("tells two adapters apart by where they are plugged in", async (t) => {
    const machine = setUp(t);
    for (const [name, location] of [["ttyUSB0", "1-2"], ["ttyUSB1", "1-2.3"]]) {
      machine.plug(name, { location });
      machine.permit(name);
    }
    assert.equal((await waitForPort({ location: "1-2.3" })).path, "/dev/ttyUSB1");
    const byPath = machine.link("ttyUSB1", "usb-0:2.3");
    const alias = machine.link("ttyUSB1", "usbv2-0:2.3");
    assert.equal((await waitForPort({ byPath: alias })).byPath, byPath);
    assert.equal((await timeout(waitForPort({ byPath, location: "1-2" }), 5)).ok, false);
  });

  it("sees a link that comes after its port, in folders that come and go", async (t) => {
    const machine = setUp(t);
    const found = waitForPort({ byPath: "/dev/serial/by-path/wanted" }).then();
    const steps = [
      () => (machine.plug("ttyUSB0"), machine.permit("ttyUSB0")),
      () => machine.link("ttyUSB0", "other"),
      () => {
        fs.rmSync(`${machine.root}/dev/serial`, { recursive: true });
        machine.link("ttyUSB0", "another");
      },
    ];
    for (const step of steps) {
      step();
      assert.equal(await Promise.race([found, delay(20, "waiting")]), "waiting");
    }
    machine.link("ttyUSB0", "wanted");
    assert.equal((await found).path, "/dev/ttyUSB0");
    await untilNoWatcherIsOpen();
  });

  it("leaves nothing open when it fails", async (t) => {
    const machine = setUp(t);
    fs.writeFileSync(`${machine.root}/sys/class/tty/notALink`, "");
    await assert.rejects(async () => await waitForPort({ vendorId: 1 }), { name: "DeviceError" });
    fs.rmSync(`${machine.root}/dev`, { recursive: true });
    await assert.rejects(async () => await waitForPort({ vendorId: 1 }), { kind: "not-found" });
    await untilNoWatcherIsOpen();
  });

  it("refuses a filter that could not match, or would match anything", () => {
    const filters = [{ vendorId: "0403" }, { serialNumber: 7 }, { vendorID: 1 }, {}, undefined];
    for (
      const filter of [...filters, { serialNumber: undefined }, { location: 1 }, {
        byPath: "usb-0:2",
      }]
    ) {
      assert.throws(() => waitForPort(filter as never), UsageError);
    }
  });

  it("lets the manual's program survive replugging under new names", async (t) => {
    const machine = setUp(t);
    const page = fs.readFileSync(
      new URL("../../../docs/finding-ports.md", import.meta.url),
      "utf8",
    );
    const [, code] = /## Surviving a replug[^]*?```ts no-run\n([^]*?)```/.exec(page)!;
    // Inside the checkout, where the packages resolve.
    const scratch = new URL("../../../tmp/", import.meta.url);
    fs.mkdirSync(scratch, { recursive: true });
    const folder = fs.mkdtempSync(`${fs.realpathSync(scratch)}/replug-`);
    t.after(() => fs.rmSync(folder, { recursive: true }));
    const support = JSON.stringify(new URL("./ports-support.ts", import.meta.url));
    const prelude = `import { useRoot } from ${support};\nuseRoot(${
      JSON.stringify(machine.root)
    });`;
    fs.writeFileSync(`${folder}/main.ts`, `${prelude}\n${code}`);
    const child = startProgram(pathToFileURL(`${folder}/main.ts`));
    t.after(() => void child.kill("SIGKILL"));
    const ended = once(child, "exit");
    const printed = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

    async function plug(name) {
      const device = await openPty();
      t.after(() => device.abort());
      fs.chmodSync(device.path, 0o666);
      await device.writeLine(name);
      machine.plug(name, { target: device.path });
      assert.equal((await printed.next()).value, name);
      return device;
    }
    for (const name of ["ttyUSB0", "ttyUSB1"]) {
      const device = await plug(name);
      machine.unplug(name);
      await device.close();
    }
    await plug("ttyACM0");
    process.kill(child.pid!, "SIGTERM");
    assert.deepEqual(await ended, [null, "SIGTERM"]);
  });
});
