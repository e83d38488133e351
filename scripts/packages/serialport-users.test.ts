// Published programs that use `serialport`, unchanged, over the two overrides.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync } from "node:fs";
import { before, describe, test } from "node:test";
import { copy, Duplex } from "@pendant/streams";
import { commandOf, OLDER } from "../older-runtimes.ts";
import { playBoard } from "./firmata-board.ts";
import { addSerialPrograms, configure, packByName, plugIn, run } from "./serialport-support.ts";
import { install, newProject, olderNode, pinned } from "./support.ts";

const tarballs = packByName();
const runtimes = {
  Deno: [
    "deno",
    "run",
    "--allow-ffi",
    "--allow-read",
    "--allow-write=.",
    "--allow-env",
    "--allow-sys",
  ],
  Bun: ["bun"],
  "Node 26": ["node"],
  "Node 22": [olderNode(22)],
};

/** A project that has `packages` over both overrides, by the time that the suite's tests run. */
function projectWith(...packages: string[]): string {
  const project = newProject();
  const line = `file:${tarballs["@pendant/serialport"]}`;
  before(() => {
    addSerialPrograms(project);
    configure(project, {
      overrides: { "@serialport/bindings-cpp": line, "@serialport/bindings": line },
    });
    install(project, "--ignore-scripts", ...Object.values(tarballs), pinned("koffi"), ...packages);
  });
  test("has no native binding, and nothing to compile", () => {
    const patterns = ["**/@serialport/**/*.node", "**/@serialport/**/binding.gyp"];
    assert.deepEqual(globSync(patterns, { cwd: project }), []);
  });
  return project;
}

describe("serialport 8 and 9", () => {
  const project = projectWith(
    "firmata@2.3.0",
    "johnny-five@2.1.0",
    "serialport-9@npm:serialport@9.2.8",
  );

  // How `require` finds the class in an ES module is up to the runtime.
  const least = {
    "the least Deno": [commandOf(...OLDER["least-deno"]), ...runtimes.Deno.slice(1)],
    "the least Bun": [commandOf(...OLDER["least-bun"])],
    "the least Node": [commandOf(...OLDER["least-node"])],
  };
  for (const [name, runtime] of Object.entries({ ...runtimes, ...least })) {
    for (const [major, alias] of [[8, "serialport"], [9, "serialport-9"]] as const) {
      test(`runs version ${major} on ${name}`, async (t) => {
        const device = await plugIn(t);
        async function echo() {
          for await (const { data } of device.blocks()) {
            if (new TextDecoder().decode(data) === "unplug") return device.abort();
            await device.write(data);
          }
        }
        const program = run([...runtime, "version-8.cjs", alias, device.path], project);
        assert.equal((await Promise.all([program, echo()]))[0], "disconnected true\n");
      });
    }

    for (const library of ["firmata", "johnny-five"]) {
      test(`runs ${library} against a scripted board on ${name}`, async (t) => {
        const device = await plugIn(t);
        const program = run([...runtime, `${library}.cjs`, device.path], project);
        assert.deepEqual(await Promise.all([program, playBoard(device)]), ["Script 3 723\n", 0b10]);
      });
    }
  }
});

describe("Node-RED's serial node", () => {
  const project = projectWith("node-red@5.0.7", "node-red-node-serialport@2.0.3");

  for (const [name, runtime] of Object.entries(runtimes)) {
    test(`answers a device on ${name}`, async (t) => {
      const device = await plugIn(t);
      async function talk() {
        let reply;
        // The open discards what came before it.
        do await device.write("hello\n"); while (
          (reply = await device.readLine({ timeout: 200 })).status === "timeout"
        );
        await device.write("bye\n");
        return reply.data;
      }
      const program = run([...runtime, "node-red.cjs", device.path], project);
      assert.deepEqual(await Promise.all([program, talk()]), ["stopped true\n", "HELLO"]);
    });
  }
});

describe("zwave-js", () => {
  const project = projectWith("zwave-js@15.34.1");

  for (const [name, runtime] of Object.entries(runtimes)) {
    test(`interviews a controller and turns a switch on, on ${name}`, async (t) => {
      const device = await plugIn(t);
      const stick = spawn("node", ["zwave-stick.mjs"], { cwd: project });
      t.after(() => stick.kill());
      assert.equal(String(await once(stick.stderr, "data")), "ready\n");
      const wire = Duplex.over({ readable: stick.stdout, writable: stick.stdin });
      // The wires end with an error, when the test unplugs them.
      void Promise.allSettled([copy(device, wire), copy(wire, device)]);
      assert.equal(
        await run([...runtime, "zwave.mjs", device.path], project),
        "7e570001 true true\n",
      );
    });
  }
});
