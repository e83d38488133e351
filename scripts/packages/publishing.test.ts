// The script that publishes to npm, against a registry on the loopback interface.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import process from "node:process";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { newProject } from "./support.ts";

for (const [version, tag] of [["0.2.0-rc.1", "next"], ["0.2.0", "latest"]]) {
  test(`${version} is published as ${tag}, dependencies first`, async (t) => {
    const published = [];
    const server = createServer(async (request, response) => {
      if (request.method !== "PUT") return response.writeHead(404).end("{}");
      const body = await json(request);
      published.push([body.name, body["dist-tags"]]);
      response.end("{}");
    }).listen(0, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const address = `//127.0.0.1:${server.address().port}/`;

    const cwd = newProject();
    writeFileSync(join(cwd, "package.json"), '{ "private": true, "workspaces": ["packages/*"] }');
    writeFileSync(
      join(cwd, ".npmrc"),
      `@pendant:registry=http:${address}\n${address}:_authToken=none\n`,
    );
    const packages = { hal: { "@pendant/task": version }, task: {} };
    for (const [name, dependencies] of Object.entries(packages)) {
      mkdirSync(join(cwd, "packages", name), { recursive: true });
      const manifest = JSON.stringify({ name: `@pendant/${name}`, version, dependencies });
      writeFileSync(join(cwd, "packages", name, "package.json"), manifest);
    }

    const env = {
      PATH: process.env.PATH,
      HOME: cwd,
      npm_config_registry: `http:${address}`,
      npm_config_update_notifier: "false",
      GITHUB_SERVER_URL: "https://example.com",
      GITHUB_REPOSITORY: "owner/pendant",
    };
    const script = resolve(".github/scripts/publish-npm.ts");
    await promisify(execFile)("node", [script], { cwd, env, timeout: 120_000 });
    const tags = { [tag]: version };
    assert.deepEqual(published, [["@pendant/task", tags], ["@pendant/hal", tags]]);
  });
}
