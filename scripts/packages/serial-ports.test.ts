// Ports as an installed `@pendant/hal` finds them, and opens them on pyserial's server.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { needsFile } from "../needs-program.ts";
import { addSerialPrograms, run } from "./serialport-support.ts";
import { install, newProject, pack } from "./support.ts";

const SERVER = "/usr/share/doc/python3-serial/examples/rfc2217_server.py";
const runtimes = {
  Deno: ["deno", "run", "--allow-ffi", "--allow-net=127.0.0.1"],
  Bun: ["bun"],
  Node: ["node"],
};

const project = newProject();
addSerialPrograms(project);
install(project, ...pack());

/** Gives what the client printed, and what reached the server's serial port. */
async function talkToPyserial(t, runtime: string[], query: string) {
  const server = spawn("/usr/bin/python3", ["pyserial-server.py", SERVER], {
    cwd: project,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => server.kill());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const url = `rfc2217://127.0.0.1:${(await lines.next()).value}${query}`;
  const output = await run([...runtime, "rfc2217.mjs", url], project);
  const events = await Array.fromAsync(lines);
  return { output, events: events.slice(events.indexOf("open") + 1) };
}

/** Starts a server that accepts RFC 2217, confirms nothing, and echoes data. Gives its URL. */
async function silentServer(t): Promise<string> {
  const server = createServer((client) => {
    let unread = "";
    client.setEncoding("latin1").on("data", (chunk) => {
      unread += chunk;
      const tokens = /^(?:\xff\xfa[^]*?\xff\xf0|\xff[\xfb-\xfe][^]|\xff\xff|[^\xff])/;
      for (let token; (token = unread.match(tokens)?.[0]); unread = unread.slice(token.length)) {
        if (token === "\xff\xfb\x2c") client.write("\xff\xfd\x2c", "latin1");
        else if (token.length < 3) client.write(token, "latin1");
      }
    });
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `rfc2217://127.0.0.1:${server.address().port}`;
}

/** Lays out /sys and /dev with two like adapters, and gives a command that runs another in there. */
function withTwinAdapters(): string[] {
  const root = newProject();
  for (const folder of ["sys/class/tty", "dev/serial/by-path"]) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  for (const [name, socket] of [["ttyUSB0", "2.3"], ["ttyUSB1", "1"]]) {
    const device = `devices/usb1/1-${socket}`;
    mkdirSync(join(root, "sys", device, name), { recursive: true });
    writeFileSync(join(root, "sys", device, "idVendor"), "1a86\n");
    writeFileSync(join(root, "sys", device, "idProduct"), "7523\n");
    symlinkSync(`../../${device}/${name}`, join(root, "sys/class/tty", name));
    writeFileSync(join(root, "dev", name), "");
    symlinkSync(`../../${name}`, join(root, `dev/serial/by-path/usb-0:${socket}`));
  }
  const script = `for name in null urandom; do
      touch "$0/dev/$name" && mount --bind "/dev/$name" "$0/dev/$name" || exit
    done
    mount --bind "$0/sys" /sys && mount --rbind "$0/dev" /dev && exec "$@"`;
  return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, root];
}

const KEYED = ["rts True", "data ff", "rts False", "rts True", "data 0d", "rts False"];
const needsPyserial = needsFile(SERVER, "python3-serial");
const needsMounts = {
  skip: spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status !== 0 &&
    "this system allows no mount namespace",
};

for (const [name, runtime] of Object.entries(runtimes)) {
  test(`pyserial's server gets lines and data in order, from ${name}`, needsPyserial, async (t) => {
    assert.deepEqual(await talkToPyserial(t, runtime, ""), {
      output: "255 13\n",
      events: ["dtr True", "rts True", ...KEYED, "rts False", "dtr False", "57600 E"],
    });
  });

  test(
    `pyserial's URL options leave its DTR and RTS alone, from ${name}`,
    needsPyserial,
    async (t) => {
      const query = "?ign_set_control&poll_modem&timeout=20&logging=debug";
      assert.deepEqual(await talkToPyserial(t, runtime, query), {
        output: "255 13 false\n",
        events: [...KEYED, "57600 E"],
      });
    },
  );

  test(`a server that confirms nothing can be used from ${name}`, async (t) => {
    const url = `${await silentServer(t)}?ign_set_control`;
    assert.equal(await run([...runtime, "rfc2217.mjs", url], project), "255 13\n");
  });

  test(`two adapters with no serial number are told apart on ${name}`, needsMounts, async () => {
    assert.equal(
      await run([...withTwinAdapters(), ...runtime, "twin-adapters.mjs"], project),
      "/dev/ttyUSB0 1-2.3 /dev/serial/by-path/usb-0:2.3 true\n" +
        "/dev/ttyUSB1 1-1 /dev/serial/by-path/usb-0:1 true\n",
    );
  });
}
