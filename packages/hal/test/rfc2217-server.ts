// A server that a test can make misbehave. It shares no code with the client.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { fromPromise, type Scope, type Task } from "@pendant/task";

export const [SE, SB, WILL, WONT, DO, DONT, IAC] = [240, 250, 251, 252, 253, 254, 255];

const doubled = (bytes: Iterable<number>) => [...bytes].flatMap((b) => b === IAC ? [b, b] : b);

export class Rfc2217Server {
  url = "";
  /** The latest client, and all that are connected. */
  socket!: Socket;
  readonly sockets = new Set<Socket>();
  /** What it has been sent: data, the commands of RFC 2217, negotiations, and the first two in order. */
  readonly data: number[] = [];
  readonly commands: number[][] = [];
  readonly negotiations: number[][] = [];
  readonly events: (number | string)[] = [];

  onConnect = (_socket: Socket): unknown => undefined;
  /** Gives the verb to reply with, if any. */
  negotiate = (verb: number, option: number): number | undefined => {
    if (verb === DO) return option === 6 ? WONT : WILL;
    return verb === WILL ? DO : undefined;
  };
  /** Gives the value to answer a command with, if any. */
  answer = (code: number, value: number[]): number[] | undefined => code === 7 ? undefined : value;

  static *startIn(s: Scope, host = "127.0.0.1"): Task<Rfc2217Server> {
    const script = new Rfc2217Server();
    const server = createServer({ noDelay: true }, (socket) => script.serve(socket)).listen(
      0,
      host,
    );
    s.defer(() => {
      server.close();
      for (const socket of script.sockets) socket.destroy();
    });
    yield* fromPromise(() => once(server, "listening"));
    const { port } = server.address() as { port: number };
    script.url = `rfc2217://${host.includes(":") ? `[${host}]` : host}:${port}`;
    return script;
  }

  get text(): string {
    return Buffer.from(this.data).toString("latin1");
  }

  /** The values of each SET-CONTROL. */
  get controls(): number[] {
    return this.commands.filter(([code]) => code === 5).map(([, value]) => value);
  }

  send(data: string | Iterable<number>): void {
    this.sendRaw(doubled(typeof data === "string" ? Buffer.from(data, "latin1") : data));
  }

  sendRaw(bytes: number[]): void {
    this.socket.write(Uint8Array.from(bytes));
  }

  notify(code: number, ...value: number[]): void {
    this.sendRaw([IAC, SB, 44, code + 100, ...doubled(value), IAC, SE]);
  }

  hangUp(): void {
    this.socket.end();
  }

  private serve(socket: Socket): void {
    this.sockets.add(this.socket = socket);
    const parser = this.parse();
    parser.next();
    socket.on("error", () => {}).on("close", () => this.sockets.delete(socket));
    socket.on("data", (chunk: Buffer) => chunk.forEach((byte) => parser.next(byte)));
    this.onConnect(socket);
  }

  private *parse(): Generator<void, never, number> {
    for (;;) {
      const byte = yield;
      const verb = byte === IAC ? yield : IAC;
      if (verb === IAC) {
        this.data.push(byte);
        this.events.push(byte);
      } else if (verb === SB) {
        const body = [];
        for (let next; (next = yield) !== IAC || (yield) === IAC;) body.push(next);
        const [, code, ...value] = body;
        this.commands.push([code, ...value]);
        this.events.push(`${code}:${value}`);
        const answer = this.answer(code, value);
        if (answer !== undefined) this.notify(code, ...answer);
      } else {
        const option = yield;
        this.negotiations.push([verb, option]);
        const reply = this.negotiate(verb, option);
        if (reply !== undefined) this.sendRaw([IAC, reply, option]);
      }
    }
  }
}
