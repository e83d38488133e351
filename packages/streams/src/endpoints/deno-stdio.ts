import type { Sink } from "../endpoint.ts";
import { BackgroundSink } from "./background-sink.ts";
import type { NodeStream } from "./node-stream.ts";

interface Stdio {
  readonly writable: unknown;
  write(bytes: Uint8Array): Promise<number>;
}

const deno = (globalThis as { Deno?: { stdout: Stdio; stderr: Stdio } }).Deno;

class StdioSink extends BackgroundSink {
  private readonly stdio: Stdio;

  constructor(stdio: Stdio) {
    super("the process's output to be read");
    this.stdio = stdio;
  }

  protected async send(bytes: Uint8Array): Promise<number> {
    let sent = 0;
    while (sent < bytes.length) sent += await this.stdio.write(bytes.subarray(sent));
    return sent;
  }
}

/**
 * The sink for `stream` if it is Deno's standard output or error. There `process.stdout` blocks the
 * event loop while a pipe is full, and closing `Deno.stdout.writable` closes the descriptor.
 */
export function denoStdioSink(stream: unknown): Sink | undefined {
  if (deno === undefined) return undefined;
  const fd = (stream as NodeStream | undefined)?.fd;
  if (fd === 1 || stream === deno.stdout.writable) return new StdioSink(deno.stdout);
  if (fd === 2 || stream === deno.stderr.writable) return new StdioSink(deno.stderr);
  return undefined;
}
