import { execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { chownSync, globSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { needsProgram } from "../scripts/needs-program.ts";

/** A server on loopback that a test has started. */
export interface TestServer extends AsyncDisposable {
  readonly port: number;
}

/** A port of loopback that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a program on a free port, and waits until it prints `ready`. */
export async function startServer(
  command: (port: number) => string[],
  ready: RegExp,
  options?: SpawnOptions,
): Promise<TestServer> {
  const port = await freePort(), [program, ...args] = command(port);
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let log = "";
  await new Promise<void>((started, failed) => {
    for (const output of [child.stdout!, child.stderr!]) {
      output.on("data", (text) => ready.test(log = log.slice(-2000) + text) && started());
    }
    closed.then(() => failed(new Error(`${program} did not start:\n${log}`)), failed);
  });
  return { port, [Symbol.asyncDispose]: async () => (child.kill("SIGINT"), void await closed) };
}

const [initdb] = globSync("/usr/lib/postgresql/*/bin/initdb");

/** The `skip` option of a test that needs PostgreSQL. */
export const needsPostgres: { skip: string | false } = {
  skip: initdb === undefined && needsProgram("postgresql").skip,
};

/** Starts an empty PostgreSQL, whose user `postgres` needs no password. */
export async function startPostgres(): Promise<TestServer> {
  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  // It refuses to run as root.
  const id = (flag: string): number => Number(execFileSync("id", [flag, "postgres"]));
  const isRoot = process.getuid!() === 0;
  if (isRoot) chownSync(folder, id("-u"), id("-g"));
  const as = isRoot ? ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] : [];
  const [program, ...args] = [
    ...as,
    initdb,
    "-D",
    folder,
    "-U",
    "postgres",
    "-A",
    "trust",
    "-N",
    "--no-locale",
  ];
  execFileSync(program, args, { cwd: folder });
  const postgres = [...as, join(dirname(initdb), "postgres"), "-D", folder, "-F", "-k", folder];
  const server = await startServer(
    (port) => [...postgres, "-h", "127.0.0.1", "-p", `${port}`],
    /ready to accept/,
    { cwd: folder },
  );
  return {
    port: server.port,
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      rmSync(folder, { recursive: true });
    },
  };
}
