import type { RequestTask } from "./request-task.ts";

/** What a runtime's server is started with. */
export interface ServerSettings {
  readonly host: string;
  readonly port: number;
  newTask(): RequestTask;
}

/** What `serveHttp` needs of a runtime's server. */
export interface Server {
  /** The port, once it is listening. */
  readonly port: Promise<number>;
  /** Rejects if the server fails, as when its port is taken. */
  readonly failed?: Promise<never>;
  /** Refuses new connections and closes idle ones. Resolves when the last has closed. */
  drain(): Promise<unknown>;
  /** Cuts the connections that are left. */
  destroy(): void;
}
