// What the registries would be given.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { LEAST_VERSIONS } from "../../packages/futures/src/least-versions.ts";
import { LAYERS, readManifest } from "../workspace.ts";
import { pack, succeed } from "./support.ts";

const { version } = readManifest("package.json");
const tarballs = pack();

test("JSR's dry run accepts every package", () => {
  succeed(["deno", "publish", "--dry-run", "--allow-dirty"]);
});

for (const layer of LAYERS) {
  const npm = readManifest(`packages/${layer}/package.json`);
  const jsr = readManifest(`packages/${layer}/deno.json`);
  const tarball = tarballs.find((path) => basename(path).startsWith(`pendant-${layer}-`));

  test(`${layer} has the project's version, and depends on exactly that version`, () => {
    const own = Object.entries(npm.dependencies ?? {})
      .flatMap(([name, range]) => name.startsWith("@pendant/") ? [range] : []);
    const versions = [npm.version, jsr.version, ...own];
    assert.deepEqual(new Set(versions), new Set([version]));
  });

  test(`${layer} names the least Node`, () => {
    assert.equal(`${npm.engines!.node}.0`, `>=${LEAST_VERSIONS.Node}`);
  });

  test(`${layer} exports the same modules on npm and JSR`, () => {
    const expected = Object.entries(jsr.exports).map(([subpath, source]) => [subpath, {
      "pendant-source": source,
      default: source.replace("./src/", "./dist/").replace(/ts$/, "js"),
    }]);
    assert.deepEqual(npm.exports, Object.fromEntries(expected));
  });

  test(`${layer} is packed with its README and the licence, and without tests`, () => {
    const paths = succeed(["tar", "-tzf", tarball]).trim().split("\n");
    assert.deepEqual(
      new Set(paths.map((path) => path.split("/")[1])),
      new Set(["LICENSE", "README.md", "dist", "package.json", "src"]),
    );
    assert.equal(
      succeed(["tar", "-xzOf", tarball, "package/LICENSE"]),
      readFileSync("LICENSE", "utf8"),
    );
  });

  test(`${layer} passes publint and attw`, () => {
    succeed(["publint", "--strict", tarball]);
    succeed(["attw", "--profile", "esm-only", tarball]);
  });
}
