// Debian's ser2net, in front of a pseudo-terminal.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { listen } from "@pendant/streams/net";
import type { Scope, Task } from "@pendant/task";
import { needsProgram } from "../../../scripts/needs-program.ts";
import { until } from "./conformance/serial.ts";
import { needsLinux } from "./serial-support.ts";

const program = needsProgram("ser2net");
export const needsSer2net = { skip: needsLinux.skip || program.skip };

export function* freePort(): Task<number> {
  const listener = yield* listen({ port: 0 });
  yield* listener.close();
  return listener.address.port;
}

/** A port on loopback, as /proc/net/tcp writes it. */
const inTable = (port: number) => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;

/** Whether any socket is connected to `port`, or is still delivering to it. 06 is TIME_WAIT. */
export function hasClient(port: number): boolean {
  return new RegExp(`:\\w{4} ${inTable(port)} (?!06)`).test(
    readFileSync("/proc/net/tcp", "latin1"),
  );
}

const ACCEPTERS = { tcp: "", rfc2217: "telnet(rfc2217),", telnet: "telnet," };

/** Serves `device` on loopback until `s` ends or `stop` is called. */
export function* ser2netIn(s: Scope, kind: keyof typeof ACCEPTERS, device: string, port?: number) {
  port ??= yield* freePort();
  const configuration = [
    "connection: &test",
    `  accepter: ${ACCEPTERS[kind]}tcp(nodelay),127.0.0.1,${port}`,
    `  connector: serialdev(nouucplock),${device},9600n81,local`,
    "  options:",
    "    chardelay: false",
  ];
  const server = spawn(program.path, ["-n", "-Y", configuration.join("#")], { stdio: "ignore" });
  const exited = new Promise((resolve) => server.once("exit", resolve));
  const stop = async () => void (server.kill("SIGKILL"), await exited);
  s.defer(stop);
  // A trial connection would open the device, and take its input.
  const listening = `${inTable(port)} 00000000:0000 0A`;
  yield* until(() => {
    if (server.exitCode !== null) throw new Error(`ser2net exited with ${server.exitCode}`);
    return readFileSync("/proc/net/tcp", "latin1").includes(listening);
  });
  return { url: `${kind === "tcp" ? kind : "rfc2217"}://127.0.0.1:${port}`, port, stop };
}
