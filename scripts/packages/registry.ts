// A registry of the given tarballs on the loopback interface: `tarball...`
// It prints its address, and ends with its input.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";

/** Some clients pass over a version that is only days old. */
const PUBLISHED = "2020-01-01T00:00:00.000Z";

const files = new Map<string, string | Uint8Array>();
const server = createServer(({ url }, response) => {
  const body = files.get(decodeURIComponent(url!));
  response.writeHead(body === undefined ? 404 : 200).end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

for (const file of process.argv.slice(2)) {
  const manifest = JSON.parse(String(execFileSync("tar", ["-xzOf", file, "package/package.json"])));
  const { name, version } = manifest;
  const bytes = readFileSync(file);
  const path = `/${name}/-/${name.split("/")[1]}-${version}.tgz`;
  const dist = { tarball: address + path, integrity: `sha512-${hash("sha512", bytes, "base64")}` };
  const versions = { [version]: { ...manifest, dist } };
  const time = { created: PUBLISHED, modified: PUBLISHED, [version]: PUBLISHED };
  files.set(path, bytes);
  files.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions, time }));
}

console.log(address);
process.stdin.on("end", () => process.exit()).resume();
