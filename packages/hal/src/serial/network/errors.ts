import { SocketError } from "@pendant/streams/net";
import { DeviceError, type DeviceErrorKind, type ErrnoTable } from "../../errors.ts";

const UNREACHABLE = [
  "not-found",
  "its host cannot be reached. Check the address, and that the adapter is on.",
] as const;
const NO_HOST = ["not-found", "there is no such host. Check its name."] as const;
const FORBIDDEN = ["permission", "this system does not allow the connection."] as const;

/** By the error's code, or else its name. */
const CONNECT_ERRORS: ErrnoTable = {
  ECONNREFUSED: ["not-found", "nothing is listening there. Check the port number and the server."],
  ECONNRESET: ["disconnected", "the server hung up at once. It may have another client."],
  ENOTFOUND: NO_HOST,
  EAI_AGAIN: NO_HOST,
  ETIMEDOUT: UNREACHABLE,
  EHOSTUNREACH: UNREACHABLE,
  EHOSTDOWN: UNREACHABLE,
  ENETUNREACH: UNREACHABLE,
  ENETDOWN: UNREACHABLE,
  EADDRNOTAVAIL: UNREACHABLE,
  EACCES: FORBIDDEN,
  EPERM: ["permission", "it is forbidden by a firewall, or Deno needs --allow-net."],
  NotCapable: ["permission", "Deno needs --allow-net to reach it."],
  ERR_ACCESS_DENIED: ["permission", "under --permission, Node needs --allow-net to reach it."],
};

/** What servers say before they hang up on a client. */
const REFUSALS: readonly [RegExp, DeviceErrorKind][] = [
  [/in use|busy/i, "busy"],
  [/not found|no such/i, "not-found"],
  [/permission/i, "permission"],
];

const MAX_QUOTED = 200;

/** The error of an open whose `connect` threw `cause`. */
export function connectError(path: string, cause: unknown): unknown {
  if (!(cause instanceof SocketError)) return cause;
  const { code, message } = cause;
  const [kind, reason] = CONNECT_ERRORS[code ?? (cause.cause as Error).name] ?? ["io", message];
  return new DeviceError({ kind, operation: "open", path, reason, code, cause });
}

/** The error of an open whose host has not answered for `ms`, as one that is switched off does not. */
export function connectTimeoutError(path: string, ms: number): DeviceError {
  const reason = `its host has not answered for ${ms} ms. Check the address and that the ` +
    "adapter is on, or raise serverTimeout.";
  return new DeviceError({ kind: "not-found", operation: "open", path, reason, code: "ETIMEDOUT" });
}

/** The error for a connection that has ended, by a failure if there is a `cause`. */
export function lossError(operation: string, path: string, cause?: unknown): DeviceError {
  const reason = cause === undefined
    ? "the server has closed the connection."
    : "the connection to the server is lost.";
  const code = cause instanceof SocketError ? cause.code : undefined;
  return new DeviceError({ kind: "disconnected", operation, path, reason, code, cause });
}

/** The error of an open whose server sent `said` and hung up. */
export function turnedAwayError(said: Uint8Array, loss: DeviceError): DeviceError {
  const text = new TextDecoder().decode(said.subarray(-MAX_QUOTED)).replace(/[^!-~]+/g, " ").trim();
  const kind = REFUSALS.find(([pattern]) => pattern.test(text))?.[1] ?? "disconnected";
  const reason = text === ""
    ? "the server hung up at once. It may have another client, or not speak RFC 2217."
    : `the server said "${text}" and hung up.`;
  return new DeviceError({ kind, operation: "open", path: loss.path, reason, cause: loss });
}
