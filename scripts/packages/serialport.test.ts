// Unchanged programs for `serialport`, switched to Pendant as docs/from-serialport.md says.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { copy } from "@pendant/streams";
import { needsHeader } from "../needs-program.ts";
import { readManifest } from "../workspace.ts";
import { addSerialPrograms, configure, packByName, plugIn, run } from "./serialport-support.ts";
import { install, newProject, olderNode, pinned, succeed } from "./support.ts";

const NATIVE = "@serialport/bindings-cpp";
const PNPM = "pnpm@12.31.0";
const REMEDY = /Keep the override, and run `npm install (\S+)`/;
const PARSED = `true true
ReadlineParser ["one","two"]
DelimiterParser ["a","bc"]
ByteLengthParser ["abc","def"]
RegexParser ["x","y"]
ReadyParser ["!"]
InterByteTimeoutParser ["burst"]
PacketLengthParser ["#\\u0002hi"]
SlipDecoder ["AÀ"]
disconnected true
`;

const { version, devDependencies } = readManifest("package.json");
const tarballs = packByName();
const tools = newProject();
install(tools, PNPM);
// These would keep an earlier build of the same version.
process.env.BUN_INSTALL_CACHE_DIR = join(tools, "bun");
process.env.DENO_DIR = join(tools, "deno");
process.env.XDG_CACHE_HOME = process.env.XDG_DATA_HOME = join(tools, "pnpm");

const runtimes = {
  Deno: ["deno", "run", "--allow-ffi", "--allow-read", "--allow-env"],
  Bun: ["bun"],
  "Node 26": ["node"],
  "Node 22": [olderNode(22)],
};
const managers = {
  npm: { command: ["npm", "--prefer-offline", "--no-audit"], runtime: runtimes["Node 26"] },
  Bun: { command: ["bun"], runtime: runtimes.Bun },
  pnpm: { command: [join(tools, "node_modules/.bin/pnpm")], runtime: runtimes["Node 26"] },
  Deno: { command: ["deno"], runtime: runtimes.Deno },
};

/** A project that is installed and locked with the native binding, as a user's is. */
function existingProject(manager: string, project: string = newProject(), more = {}): string {
  addSerialPrograms(project);
  const { serialport, "modbus-serial": modbus } = devDependencies;
  configure(project, { dependencies: { serialport, "modbus-serial": modbus, ...more } });
  succeed([
    ...managers[manager].command,
    "install",
    ...manager === "Deno" ? [] : ["--ignore-scripts"],
  ], project);
  return project;
}

function override(project: string, manager: string, overrides: object): void {
  if (manager !== "pnpm") return configure(project, { overrides });
  writeFileSync(join(project, "pnpm-workspace.yaml"), JSON.stringify({ overrides }));
}

function reinstall(project: string, manager: string): void {
  // In CI, pnpm would refuse to change its lockfile. It also objects to serialport 8's script.
  const flags = manager === "pnpm" ? ["--no-frozen-lockfile", "--ignore-scripts"] : [];
  succeed([...managers[manager].command, "install", ...flags], project);
}

async function runParsers(t, runtime: string[], project: string): Promise<void> {
  const device = await plugIn(t);
  async function echo() {
    for await (const { data } of device.blocks()) {
      if (new TextDecoder().decode(data) === "unplug") return device.abort();
      await device.write(data);
    }
  }
  const [output] = await Promise.all([
    run([...runtime, "parsers.cjs", device.path], project),
    echo(),
  ]);
  assert.equal(output, PARSED);
}

/** Has a project that poses as a laptop's fail with the remedy, and then applies that. */
async function followRemedy(t, project: string, add: string[]): Promise<void> {
  const device = await plugIn(t);
  const message = await run(["node", "laptop.cjs", device.path], project);
  const [, alias] = message.match(REMEDY);
  succeed([...add, alias], project);
  assert.equal(await run(["node", "laptop.cjs", device.path], project), "");
  assert.equal((await device.readLine()).data, "hello");
  await runParsers(t, runtimes["Node 26"], project);
}

describe("the override, from tarballs, with npm", () => {
  const project = newProject();
  before(() => {
    existingProject("npm", project);
    override(project, "npm", { [NATIVE]: `file:${tarballs["@pendant/serialport"]}` });
    install(project, ...Object.values(tarballs), pinned("koffi"), pinned("@types/node"));
  });

  test("leaves no native binding, and one copy of the core", () => {
    assert.deepEqual(globSync("node_modules/**/@serialport/**/*.node", { cwd: project }), []);
    assert.equal(globSync("**/@pendant/futures/package.json", { cwd: project }).length, 1);
  });

  test("keeps a TypeScript program's types", () => {
    const options = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node"];
    succeed(["tsc", ...options, "typed.ts"], project);
    cpSync(join(project, "typed.ts"), join(project, "typed.cts"));
    succeed(["tsc", ...options, "typed.cts"], project);
  });

  for (const [name, runtime] of Object.entries(runtimes)) {
    test(`runs serialport and its parsers on ${name}`, (t) => runParsers(t, runtime, project));

    test(`shares the core between require and import on ${name}`, async () => {
      const lines = readFileSync(join(project, "mixed.mjs"), "utf8").split("\n");
      const reversed = lines.toSpliced(1, 3, ...lines.slice(1, 4).reverse());
      writeFileSync(join(project, "reversed.mjs"), reversed.join("\n"));
      for (const file of ["mixed.mjs", "reversed.mjs"]) {
        assert.equal(await run([...runtime, file], project), "hello true true\n");
      }
    });

    const { skip } = needsHeader("modbus/modbus.h", "libmodbus-dev");
    test(`runs modbus-serial against libmodbus on ${name}`, { skip }, async (t) => {
      const program = join(tools, "modbus-server");
      succeed(["gcc", "examples/serial/modbus-server.c", "-o", program, "-lmodbus"]);
      const [near, far] = [await plugIn(t), await plugIn(t)];
      // The wires end with an error, when the test unplugs them.
      void Promise.allSettled([copy(near, far), copy(far, near)]);
      const server = spawn(program, [far.path]);
      t.after(() => server.kill());
      await once(server.stdout, "data");
      const output = await run([...runtime, "modbus.mjs", near.path], project);
      assert.equal(output, "12,15,18\n447,65535,3338,4371\n2\n");
    });
  }

  test("opens a network port where hal has no back end, with nothing more", async (t) => {
    const server = createServer().listen(0, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const received = once(server, "connection").then(([socket]) => text(socket));
    const path = `tcp://127.0.0.1:${server.address().port}`;
    assert.equal(await run(["node", "laptop.cjs", path], project), "");
    assert.equal(await received, "hello\n");
  });

  test("names a remedy that works for local ports there, and for hal's own", async (t) => {
    const device = await plugIn(t);
    const throughHal = () => run(["node", "laptop.cjs", device.path, "hal"], project);
    assert.match(await throughHal(), REMEDY);
    await followRemedy(t, project, [...managers.npm.command, "install"]);
    assert.equal(await throughHal(), "");
    assert.equal((await device.readLine()).data, "hello");
  });

  test("keeps the original binding's reads moving there, with no timer to help", async (t) => {
    const device = await plugIn(t);
    async function echoLate() {
      for (let count = 0; count < 20; count++) {
        const { data } = await device.read();
        // By then the end of the write cannot be the callback that moves the read on.
        await delay(20);
        await device.write(data);
      }
    }
    const program = run(["node", "laptop.cjs", device.path, "echoes"], project);
    assert.equal((await Promise.all([program, echoLate()]))[0], "20\n");
  });
});

for (const major of [10, 11, 12]) {
  test(`the override, under serialport ${major} and beside a direct dependency`, async (t) => {
    const project = newProject();
    addSerialPrograms(project);
    const line = { [NATIVE]: `file:${tarballs["@pendant/serialport"]}` };
    configure(project, { dependencies: line, overrides: line });
    install(project, ...Object.values(tarballs), `serialport@${major}`);
    await runParsers(t, runtimes["Node 26"], project);
  });
}

for (const manager of ["Bun", "pnpm"]) {
  test(`the override, from tarballs, with ${manager}`, async (t) => {
    const project = existingProject(manager);
    const { "@pendant/serialport": binding, ...rest } = tarballs;
    const entries = Object.entries({ [NATIVE]: binding, ...rest });
    override(
      project,
      manager,
      Object.fromEntries(entries.map(([key, path]) => [key, `file:${path}`])),
    );
    reinstall(project, manager);
    await runParsers(t, managers[manager].runtime, project);
    await followRemedy(t, project, [...managers[manager].command, "add", "--ignore-scripts"]);
  });
}

describe("the override, from a registry", () => {
  let registry, address;
  before(async () => {
    registry = spawn("node", ["scripts/packages/registry.ts", ...Object.values(tarballs)]);
    address = String(await once(registry.stdout, "data")).trim();
  });
  after(() => registry.kill());

  for (const [manager, { runtime }] of Object.entries(managers)) {
    test(`with ${manager}`, async (t) => {
      const project = existingProject(manager, newProject(), {
        "serialport-8": "npm:serialport@8.0.8",
      });
      writeFileSync(join(project, ".npmrc"), `@pendant:registry=${address}\n`);
      const line = `npm:@pendant/serialport@^${version}`;
      override(project, manager, { [NATIVE]: line, "@serialport/bindings": line });
      if (manager === "Deno") rmSync(join(project, "deno.lock"));
      reinstall(project, manager);
      await runParsers(t, runtime, project);
      assert.equal(await run([...runtime, "which.cjs"], project), "true true\n");
    });
  }
});
