// What ser2net on a pseudo-terminal cannot show.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { describe, it } from "node:test";
import { type Future, timeout, UsageError } from "@pendant/futures";
import { openSerial, type SerialOptions, type SerialPort } from "@pendant/hal";
import { listen } from "@pendant/streams/net";
import {
  all,
  fromPromise,
  run,
  type Scope,
  scope,
  sleep,
  type Task,
  withTimeout,
} from "@pendant/task";
import { dataOf, until } from "./conformance/serial.ts";
import { bytes, failure, inRealTime as test, pattern } from "./conformance/support.ts";
import { DO, DONT, IAC, Rfc2217Server, SB, WILL, WONT } from "./rfc2217-server.ts";

const OPTIONS = { baudRate: 115200 };
/** For a server that never answers. */
const IMPATIENT = { ...OPTIONS, serverTimeout: 300 };
const MIB = 1024 * 1024;

type Server = Rfc2217Server;

function withServer(title: string, body: (server: Server, s: Scope) => Task<void>): void {
  test(title, function* (s) {
    yield* body(yield* Rfc2217Server.startIn(s), s);
  });
}

function* portIn(s: Scope, url: string, options: Partial<SerialOptions> = {}): Task<SerialPort> {
  const port = yield* openSerial(url, { ...OPTIONS, ...options });
  s.defer(() => port.abort());
  return port;
}

/** The body starts once the server has heard all of the open, and has forgotten it. */
function withPort(title: string, body: (port: SerialPort, server: Server, s: Scope) => Task<void>) {
  withServer(title, function* (server, s) {
    const port = yield* portIn(s, server.url);
    yield* port.flushSignals();
    server.commands.length = server.events.length = 0;
    yield* body(port, server, s);
  });
}

function* refusal(kind: string, server: Server, options: SerialOptions = OPTIONS): Task<string> {
  const { message } = yield* failure(kind, openSerial(server.url, options));
  yield* until(() => server.sockets.size === 0);
  return message;
}

/** Sends zeros for as long as the client takes them. */
function flood({ socket }: Server): void {
  const pour = () => {
    while (socket.write(new Uint8Array(65_536)));
  };
  socket.on("drain", pour);
  pour();
}

const held = (port: SerialPort): number => port["uart"].inbox.size;

describe("the address of a port", () => {
  const faults = {
    "tcp://host": /no port number/,
    "rfc2217://host:": /no port number/,
    "tcp://:2000": /no host/,
    "tcp://host:0": /outside 1 to 65535/,
    "tcp://host:65536": /outside 1 to 65535/,
    "tcp://host:http": /not such an address/,
    "tcp:host:2000": /not such an address/,
    "tcp://::1:2000": /IPv6 address in brackets/,
    "tcp://[host]:2000": /bad IPv6/,
    "tcp://me@host:2000": /not such an address/,
    "tcp://host:2000?ign_set_control": /something after its port/,
    "rfc2217://host:2000/path": /something after its port/,
    "rfc2217://host:2000?ign_control": /unknown option "ign_control". Use ign_set_control/,
    "rfc2217://host:2000?timeout=soon": /must be in seconds/,
    "rfc2217://host:2000?timeout=0": /must be in seconds/,
    "socket://host:2000": /unknown scheme.*tcp:\/\/host:port/,
  };
  for (const [url, message] of Object.entries(faults)) {
    it(`cannot be ${url}`, async () => {
      await assert.rejects(openSerial(url, OPTIONS).then(), (error) => {
        assert.match(String(error), message);
        return error instanceof UsageError;
      });
    });
  }

  withServer("may have a host name, capitals and a last slash", function* (server, s) {
    const url = `${server.url.replace("127.0.0.1", "localhost").toUpperCase()}/`;
    assert.equal((yield* portIn(s, url)).path, url);
  });

  const hasIpv6 = Object.values(networkInterfaces()).flat().some((is) => is?.address === "::1");
  it("may be IPv6", { skip: !hasIpv6 && "there is no IPv6 here" }, () =>
    run(scope(function* (s) {
      const server = yield* Rfc2217Server.startIn(s, "::1");
      const port = yield* portIn(s, server.url);
      server.send("six\n");
      assert.equal(yield* dataOf(port.readLine()), "six");
    })));

  test("is not found if nothing listens there", function* () {
    const listener = yield* listen({ port: 0 });
    yield* listener.close();
    for (const scheme of ["tcp", "rfc2217"]) {
      const url = `${scheme}://127.0.0.1:${listener.address.port}`;
      const error = yield* failure("not-found", openSerial(url, OPTIONS));
      assert.deepEqual([error.code, error.path], ["ECONNREFUSED", url]);
    }
  });
});

describe("an RFC 2217 open", () => {
  withServer("sends every setting, and raises DTR and then RTS", function* (server, s) {
    const settings = { dataBits: 7, parity: "even", stopBits: 2, flowControl: "software" } as const;
    const port = yield* portIn(s, server.url, { baudRate: 0x1ff, ...settings });
    yield* port.flushSignals();
    const masks = [[10, 0x1e], [11, 0xff]];
    const sent = [[5, 2], [1, 0, 0, 1, 0xff], [2, 7], [3, 3], [4, 2], [5, 8], [5, 11]];
    assert.deepEqual(server.commands, [...masks, ...sent]);
  });

  withServer("keeps the bytes that come meanwhile, and refuses echo", function* (server, s) {
    server.onConnect = () => server.sendRaw([97, IAC, WILL, 1, IAC, IAC, IAC, DO, 24]);
    server.answer = (code, value) => (code === 1 && server.send("b"), value);
    const port = yield* portIn(s, server.url);
    assert.deepEqual(yield* dataOf(port.readExact(3)), bytes(97, IAC, 98));
    const refusals = server.negotiations.filter(([verb]) => verb === DONT || verb === WONT);
    assert.deepEqual(refusals, [[DONT, 1], [WONT, 24]]);
  });

  const quirks: Record<string, (server: Server) => unknown> = {
    "answers only for the four settings": (server) => {
      server.answer = (code, value) => code <= 4 ? value : undefined;
      server.negotiate = (_, option) => option === 44 ? DO : undefined;
    },
    "pads the rate, and answers 1 for each line": (server) =>
      server.answer = (code, value) =>
        code === 1 ? [...value, 0, 0, 0, 0] : code === 5 ? [1] : value,
    "makes the rate to within 3%": (server) =>
      server.answer = (code, value) => code === 1 ? [0, 1, 0xc8, 0] : value,
    "agrees only for its own side": (server) => {
      server.onConnect = () => server.sendRaw([IAC, WILL, 44]);
      server.negotiate = () => undefined;
    },
    "takes a timing mark for an option": (server) => {
      const agreed = new Set();
      server.negotiate = (verb, option) =>
        verb === WILL ? DO : agreed.size < agreed.add(option).size ? WILL : undefined;
    },
  };
  for (const [quirk, adopt] of Object.entries(quirks)) {
    withServer(`suits a server that ${quirk}`, function* (server, s) {
      adopt(server);
      const port = yield* portIn(s, server.url);
      yield* port.write("a\r");
      yield* port.configure({ baudRate: 115000 });
      yield* port.sendBreak(1);
      yield* port.flushSignals();
      server.send("\r\0");
      assert.deepEqual(yield* dataOf(port.readExact(2)), bytes(13, 0));
      yield* port.close();
      assert.equal(server.text, "a\r");
    });
  }

  withServer("pads a CR for a server that refuses binary mode", function* (server, s) {
    server.negotiate = (verb, option) => verb === DO ? WONT : option === 0 ? DONT : DO;
    const port = yield* portIn(s, server.url);
    yield* port.write("a\rb\r\n");
    yield* port.flush();
    assert.equal(server.text, "a\r\0b\r\n");
    server.send("\r\0\0c");
    assert.deepEqual(yield* dataOf(port.readExact(3)), bytes(13, 0, 99));
  });

  withServer("names the settings that the server alters", function* (server) {
    server.answer = (code, value) => ({ 1: [0, 0, 0x25, 0x80], 3: [1], 5: [1] })[code] ?? value;
    const options = { ...OPTIONS, parity: "mark", flowControl: "hardware" } as const;
    assert.match(
      yield* refusal("unsupported", server, options),
      /baudRate 9600 in place of 115200.*parity "none" in place of "mark".*flowControl "none"/,
    );
  });

  withServer("names a setting that the server ignores", function* (server) {
    server.answer = (code, value) => code === 3 ? undefined : value;
    const options = { ...OPTIONS, serverTimeout: 1000 };
    assert.match(yield* refusal("unsupported", server, options), /does not confirm parity\./);
  });

  withServer("points to tcp:// if the server is silent", function* (server) {
    server.negotiate = () => undefined;
    assert.match(yield* refusal("timeout", server, IMPATIENT), /300 ms.*tcp:\/\//);
  });

  withServer("points to tcp:// if the server only sends data", function* (server) {
    server.negotiate = () => undefined;
    server.onConnect = () => flood(server);
    assert.match(yield* refusal("unsupported", server), /has not agreed.*tcp:\/\//);
  });

  withServer("points to tcp:// if the server only echoes", function* (server) {
    server.negotiate = server.answer = () => undefined;
    server.onConnect = (socket) => socket.pipe(socket);
    assert.match(yield* refusal("unsupported", server), /sends back.*tcp:\/\//);
  });

  withServer("quotes a server that turns it away", function* (server) {
    server.negotiate = () => undefined;
    server.onConnect = (socket) => socket.end("\x1b[1mGo away\r\n");
    assert.match(yield* refusal("disconnected", server), /said "\[1mGo away" and hung up/);
  });

  withServer("refuses RS-485 before it connects", function* (server) {
    assert.match(yield* refusal("unsupported", server, { ...OPTIONS, rs485: true }), /RS-485/);
    assert.equal(server.socket, undefined);
  });

  for (const stage of ["negotiate", "answer"]) {
    withServer(
      `leaves nothing open if cancelled before the server can ${stage}`,
      function* (server, s) {
        let isReached = false;
        server[stage] = () => void (isReached = true);
        const opening = s.background(openSerial(server.url, OPTIONS));
        yield* until(() => isReached);
        opening.cancel();
        yield* until(() => server.sockets.size === 0);
      },
    );
  }
});

describe("pyserial's URL options", () => {
  /** As ESP-Link does, it accepts RFC 2217, refuses every other offer, and confirms nothing. */
  function knowLittle(server: Server): void {
    server.negotiate = (verb, option) => verb !== WILL ? undefined : option === 44 ? DO : DONT;
    server.answer = () => undefined;
  }
  const verbs = (server: Server) => [...new Set(server.negotiations.map(([verb]) => verb))];

  withServer("leave DTR and RTS to setSignals, with ign_set_control", function* (server, s) {
    const port = yield* portIn(s, `${server.url}?ign_set_control`, { hangUpOnClose: true });
    port.setSignals({ rts: true });
    yield* port.close();
    assert.deepEqual(server.controls, [1, 11]);
  });

  withServer("still refuse a setting that the server says it has altered", function* (server) {
    server.answer = (code) => code === 3 ? [3] : undefined;
    server.url += "?ign_set_control";
    assert.match(
      yield* refusal("unsupported", server),
      /has set parity "even" in place of "none"\./,
    );
  });

  withServer("are named to a server that confirms nothing, and is sent no DO", function* (server) {
    knowLittle(server);
    server.url += "/?timeout=0.5&logging=debug";
    assert.match(yield* refusal("timeout", server), /500 ms.*add \?ign_set_control/);
    assert.deepEqual([verbs(server), server.controls], [[WILL], [1]]);
  });

  withServer("open such a server, whose device gets only the data", function* (server, s) {
    knowLittle(server);
    const port = yield* portIn(s, `${server.url}?ign_set_control`);
    yield* port.write("a\r");
    yield* port.configure({ baudRate: 9600 });
    port.discardInput();
    yield* port.flushSignals();
    server.send("b\n");
    assert.equal(yield* dataOf(port.readLine()), "b");
    yield* port.close();
    assert.deepEqual([verbs(server), server.text], [[WILL], "a\r"]);
    assert.ok(server.events.includes("1:0,0,37,128"));
  });

  withServer("ask for the modem lines again and again, with poll_modem", function* (server, s) {
    const states = [0x10, 0x20, 0x20, 0xa0];
    server.answer = (code, value) => code === 7 ? [states.shift()!] : value;
    const port = yield* portIn(s, `${server.url}?poll_modem`);
    assert.equal((yield* port.readSignals()).cts, true);
    assert.equal((yield* port.readSignals()).cts, false);
    assert.deepEqual((yield* port.waitForSignalChange()).changed, ["dcd"]);
  });
});

describe("an RFC 2217 port", () => {
  withPort("changes a line only once the server has the data before it", function* (port, server) {
    server.negotiate = () => undefined;
    yield* port.write(bytes(1));
    port.setSignals({ rts: false });
    yield* port.write(bytes(2));
    yield* until(() => server.events.length > 0);
    yield* sleep(30);
    assert.deepEqual(server.events, [1]);
    server.sendRaw([IAC, WONT, 6]);
    yield* until(() => server.events.length === 3);
    assert.deepEqual(server.events, [1, "5:12", 2]);
  });

  withServer("changes it all the same if the server does not say", function* (server, s) {
    const port = yield* portIn(s, server.url, { serverTimeout: 1000 });
    server.negotiate = () => undefined;
    yield* port.write(bytes(1));
    port.setSignals({ rts: false });
    yield* until(() => server.events.at(-1) === "5:12");
  });

  withServer("holds a line back with a serverTimeout of Infinity too", function* (server, s) {
    const port = yield* portIn(s, server.url, { serverTimeout: Infinity });
    server.negotiate = () => undefined;
    yield* port.write(bytes(1));
    port.setSignals({ rts: false });
    yield* until(() => server.events.at(-1) === 1 || server.events.at(-1) === "5:12");
    yield* sleep(30);
    assert.equal(server.events.at(-1), 1);
    server.sendRaw([IAC, WONT, 6]);
    yield* until(() => server.events.at(-1) === "5:12");
  });

  withPort("keeps data, lines, breaks and settings in order", function* (port, server) {
    yield* port.write(bytes(1));
    port.setSignals({ dtr: false });
    yield* port.write(bytes(IAC));
    yield* port.sendBreak(1);
    yield* port.write(bytes(3));
    yield* port.configure({ baudRate: 9600 });
    yield* port.close();
    const settings = ["5:1", "1:0,0,37,128", "2:8", "3:1", "4:1"];
    assert.deepEqual(server.events, [1, "5:9", IAC, "5:5", "5:6", 3, ...settings, "5:12", "5:9"]);
  });

  withPort("leaves the lines up without hangUpOnClose", function* (port, server) {
    yield* port.configure({ hangUpOnClose: false });
    yield* port.close();
    assert.deepEqual(server.controls, [1]);
  });

  withPort("puts back the old settings if one is refused", function* (port, server) {
    server.answer = (code, value) => code === 3 ? [1] : value;
    yield* failure("unsupported", port.configure({ baudRate: 9600, parity: "odd" }));
    yield* port.flushSignals();
    assert.deepEqual(server.events.slice(-4), ["1:0,1,194,0", "2:8", "3:1", "4:1"]);
    assert.equal(port.settings.baudRate, 115200);
  });

  withPort("puts them back, before any write, if a change is dropped", function* (port, server) {
    const changing = timeout(port.configure({ flowControl: "software" }), 0);
    assert.ok(!(yield* changing).ok);
    yield* port.write(bytes(7));
    yield* port.configure({ stopBits: 2 });
    assert.deepEqual(server.events.filter((event) => /^[57]/.test(`${event}`)), [
      "5:2",
      "5:1",
      7,
      "5:1",
    ]);
  });

  withPort("makes overlapping changes one after the other", function* (port) {
    yield* all([port.configure({ parity: "odd" }), port.configure({ stopBits: 2 })]);
    assert.deepEqual([port.settings.parity, port.settings.stopBits], ["odd", 2]);
  });

  withPort("follows the modem lines, pulses included", function* (port, server, s) {
    assert.throws(() => port.getSignals(), { kind: "unsupported" });
    server.answer = (code, value) => code === 7 ? [0x90] : value;
    const levels = { cts: true, dsr: false, dcd: true, ri: false };
    assert.deepEqual(yield* port.readSignals(), { dtr: true, rts: true, ...levels });
    server.notify(7, 0x94);
    assert.deepEqual(yield* port.waitForSignalChange(), { ...levels, changed: ["ri"] });
    server.notify(7, 0x30);
    assert.deepEqual((yield* port.waitForSignalChange()).changed, ["dsr", "dcd"]);
    const waiting = s.spawn(failure("disconnected", port.waitForSignalChange()));
    server.hangUp();
    yield* waiting;
  });

  const waits: Record<string, (port: SerialPort) => Future<unknown>> = {
    "a modem line": (port) => port.waitForSignalChange(),
    "new settings": (port) => port.configure({ flowControl: "software" }),
    "a break": (port) => port.sendBreak(),
    "setSignals": (port) => port.flushSignals(),
  };
  for (const [name, wait] of Object.entries(waits)) {
    withPort(
      `fails a wait for ${name} as closed, once a close begins`,
      function* (port, server, s) {
        server.notify(7, 0);
        yield* port.flushSignals();
        server.answer = server.negotiate = () => undefined;
        const waiting = s.spawn(failure("closed", wait(port)));
        yield* sleep(1);
        yield* port.close();
        yield* waiting;
      },
    );
  }

  withPort("drains every line that it holds", function* (port, server) {
    server.socket.write("0123456789\n".repeat(100_000));
    yield* port.flushSignals();
    assert.equal(port.drainLines().length, 100_000);
  });

  withPort("counts line errors", function* (port, server) {
    for (const bits of [0x08, 0x0c, 0x61, 0x12]) server.notify(6, bits);
    yield* port.flushSignals();
    assert.deepEqual(port.lineErrors(), { framing: 2, parity: 1, overrun: 1, breaks: 1 });
  });

  withPort("sends nothing between a suspend and a resume", function* (port, server) {
    server.notify(8);
    server.send("\n");
    yield* port.readLine();
    port.setSignals({ rts: false });
    yield* port.write(bytes(1));
    assert.equal((yield* port.flush({ timeout: 30 })).status, "timeout");
    assert.deepEqual(server.events, []);
    server.notify(9);
    yield* port.flush();
    assert.deepEqual(server.events, ["5:12", 1]);
  });

  withPort("purges the server, and drops what was on its way", function* (port, server) {
    server.answer = (code, value) => (code === 12 && server.send("stale\n"), value);
    port.discardInput();
    yield* port.flushSignals();
    server.send("fresh\n");
    assert.equal(yield* dataOf(port.readLine()), "fresh");
    assert.deepEqual(server.commands, [[12, 1]]);
  });

  withPort("purges the server's output, and stays open", function* (port, server) {
    yield* port.write(bytes(1));
    port.discardOutput();
    yield* port.write(bytes(2));
    yield* port.flush();
    assert.deepEqual(server.events, [1, "12:2", 2]);
  });

  withPort("is flushed only when the server has the bytes", function* (port, server) {
    server.socket.pause();
    yield* port.write("x");
    assert.equal((yield* port.flush({ timeout: 30 })).status, "timeout");
    server.socket.resume();
    yield* port.flush();
    assert.equal(server.text, "x");
  });

  withPort("is flushed only when they can have left its UART", function* (port) {
    yield* port.configure({ baudRate: 1 });
    yield* port.write(pattern(100));
    assert.equal((yield* port.flush({ timeout: 100 })).status, "timeout");
  });

  withPort("reports output that a lost server had not confirmed", function* (port, server) {
    server.socket.pause();
    yield* port.write("x");
    server.socket.destroy();
    yield* failure("disconnected", port.close());
  });

  withServer("takes little for a stalled server, and counts it at a close", function* (server, s) {
    const port = yield* portIn(s, server.url, { closeTimeout: 50 });
    server.socket.pause();
    let sent = 0;
    while ((yield* port.write(pattern(1000), { timeout: 50 })).status === "accepted") sent += 1000;
    assert.ok(sent < 100_000, `${sent}`);
    assert.match((yield* failure("timeout", port.close())).message, RegExp(`so ${sent} bytes`));
  });

  withPort("hears an answer from behind unread input, and loses none", function* (port, server) {
    const sent = pattern(4 * MIB);
    server.socket.write(sent);
    yield* port.configure({ baudRate: 9600 });
    const received = yield* dataOf(port.readExact(sent.length, { maxLength: sent.length }));
    assert.ok(received.length === sent.length && received.every((byte, at) => byte === sent[at]));
  });

  withServer("holds a bounded part of a flood, and still writes and closes", function* (server, s) {
    const port = yield* portIn(s, server.url, { serverTimeout: 500 });
    server.answer = () => undefined;
    server.negotiate = () => undefined;
    flood(server);
    yield* sleep(100);
    assert.ok(held(port) < MIB, `${held(port)}`);
    yield* port.write("x");
    yield* port.flush();
    assert.ok(held(port) < 17 * MIB, `${held(port)}`);
    assert.match((yield* failure("timeout", port.flushSignals())).message, /Read or discard/);
    port.abort();
  });

  withPort("drops a server that asks and asks, and does not listen", function* (port, server) {
    server.notify(8);
    server.sendRaw(Array(400_000).fill([IAC, DO, 99]).flat());
    assert.match((yield* failure("disconnected", port.read())).message, /stopped taking commands/);
  });

  withPort("drops a server whose command has no end", function* (port, server) {
    server.sendRaw([97, IAC, SB, ...Array(2000).fill(1)]);
    assert.deepEqual(yield* dataOf(port.read()), bytes(97));
    assert.match((yield* failure("disconnected", port.read())).message, /no end/);
  });

  withPort("takes a reset for an unplug", function* (port, server) {
    server.socket.resetAndDestroy();
    const error = yield* failure("disconnected", port.read());
    assert.throws(() => port.setSignals({ dtr: false }), (other) => other === error);
    yield* failure("disconnected", port.configure({ baudRate: 9600 }));
    yield* failure("disconnected", port.sendBreak());
    yield* port.close();
  });

  withPort("does not take a stalled event loop for a pause", function* (port, server) {
    yield* port.readUntilIdle(500, { timeout: 0 });
    server.send("a");
    yield* port.peek(1);
    server.send("b");
    for (const end = performance.now() + 600; performance.now() < end;);
    yield* until(() => held(port) > 0);
    assert.deepEqual(yield* dataOf(port.readUntilIdle(500)), bytes(97, 98));
  });
});

describe("a plain TCP port", () => {
  function* peerIn(s: Scope) {
    const listener = s.use(yield* listen({ port: 0 }));
    const url = `tcp://127.0.0.1:${listener.address.port}`;
    const port = yield* portIn(s, url, { closeTimeout: 50 });
    const peer = yield* listener.accept();
    s.defer(() => peer.abort());
    return { url, port, peer };
  }

  test("refuses all that it cannot carry, and sends nothing for it", function* (s) {
    const { url, port, peer } = yield* peerIn(s);
    for (
      const change of [{ parity: "even" }, { flowControl: "hardware" }, { rs485: true }] as const
    ) {
      const error = yield* failure("unsupported", openSerial(url, { ...OPTIONS, ...change }));
      assert.ok(error.message.includes(Object.keys(change)[0]), error.message);
      yield* failure("unsupported", port.configure(change));
    }
    yield* failure("unsupported", port.configure({ baudRate: 9600 }));
    yield* port.configure({ ...OPTIONS, dataBits: 8, rs485: false });
    for (const wait of ["sendBreak", "readSignals", "waitForSignalChange"]) {
      yield* failure("unsupported", port[wait]());
    }
    for (const call of [() => port.setSignals({ dtr: true }), () => port.lineErrors()]) {
      assert.throws(call, { kind: "unsupported", message: /rfc2217:\/\// });
    }
    port.discardInput();
    yield* port.write(bytes(IAC, 13));
    assert.deepEqual(yield* dataOf(peer.readExact(2)), bytes(IAC, 13));
  });

  test("closes cleanly after a server that has taken everything and gone", function* (s) {
    const { port, peer } = yield* peerIn(s);
    yield* port.writeLine("bye");
    yield* peer.readLine();
    yield* peer.close();
    yield* until(() => port["uart"].failure !== undefined);
    yield* port.close();
  });

  /** Gives a port that has flushed far more than its server will take. */
  function* overfilled(
    server: Server,
    s: Scope,
    options: Partial<SerialOptions>,
  ): Task<SerialPort> {
    server.onConnect = (socket) => socket.pause();
    const port = yield* portIn(s, server.url.replace("rfc2217", "tcp"), options);
    yield* until(() => server.sockets.size > 0);
    yield* port.write(new Uint8Array(MIB));
    yield* port.flush({ timeout: 500 });
    return port;
  }

  for (const when of ["before", "during"]) {
    withServer(`reports output that a reset ${when} the close has cost`, function* (server, s) {
      const port = yield* overfilled(server, s, {});
      const reset = () => server.socket.resetAndDestroy();
      if (when === "during") setTimeout(reset, 20);
      else yield* (reset(), until(() => port["uart"].failure !== undefined));
      yield* failure("disconnected", port.close());
    });
  }

  withServer("closes cleanly if a reset can have cost nothing", function* (server, s) {
    server.onConnect = (socket) => socket.on("data", () => socket.resetAndDestroy());
    const port = yield* portIn(s, server.url.replace("rfc2217", "tcp"));
    yield* port.write("x");
    yield* port.close();
  });

  withServer("reports a reset while a close waits for the server", function* (server, s) {
    const port = yield* overfilled(server, s, { baudRate: 2e9, closeTimeout: 60_000 });
    const closing = s.spawn(failure("disconnected", port.close()));
    yield* until(() => port["uart"].isBacklogged);
    server.socket.resetAndDestroy();
    yield* closing;
  });

  withServer("reports flushed output that the server never takes", function* (server, s) {
    const port = yield* overfilled(server, s, { baudRate: 50e6, closeTimeout: 50 });
    assert.match((yield* failure("timeout", port.close())).message, /may not have arrived/);
  });

  withServer("waits at a close for a server that keeps to the rate", function* (server, s) {
    const port = yield* overfilled(server, s, { closeTimeout: 1 });
    const closing = s.spawn(port.close());
    yield* until(() => port["uart"].isBacklogged);
    yield* sleep(50);
    let count = 0;
    server.socket.removeAllListeners("data").on("data", ({ length }) => count += length).resume();
    yield* closing;
    assert.equal(count, MIB);
  });

  withServer(
    "is disposed of when its server has the output, or a cancel comes",
    function* (server, s) {
      server.onConnect = (socket) => socket.pause();
      // An hour of output, which the kernel takes at once.
      const send = () =>
        scope(function* (s) {
          const port = s.use(
            yield* openSerial(server.url.replace("rfc2217", "tcp"), { baudRate: 50 }),
          );
          yield* port.write(new Uint8Array(18_000));
        });
      let hasEnded = false;
      const patient = s.spawn(function* () {
        yield* send();
        hasEnded = true;
      });
      yield* until(() => server.sockets.size > 0);
      const { socket } = server;
      const error = yield* fromPromise(() =>
        run(withTimeout(send(), 1000)).catch((error) => error)
      );
      assert.match(error.errors[1].message, /had to stop, so the last of the output may not have/);
      yield* sleep(100);
      assert.equal(hasEnded, false);
      socket.resume();
      yield* patient;
      assert.equal(server.data.length, 18_000);
    },
  );

  test("discards the input that TCP had held back", function* (s) {
    const { port, peer } = yield* peerIn(s);
    s.background(function* () {
      yield* peer.write("old\n".repeat(500_000));
      yield* peer.read();
      yield* peer.writeLine("new");
    });
    yield* until(() => held(port) >= 256 * 1024);
    port.discardInput();
    yield* port.write("?");
    assert.equal(yield* dataOf(port.readLine()), "new");
  });

  test("delivers its output at a close, to a server that is stuck sending", function* (s) {
    const listener = s.use(yield* listen({ port: 0 }));
    const port = yield* portIn(s, `tcp://127.0.0.1:${listener.address.port}`);
    const peer = yield* listener.accept();
    s.defer(() => peer.abort());
    const echoing = s.spawn(function* () {
      let count = 0;
      for (let read; (read = yield* peer.read()).status === "data"; count += read.data.length) {
        yield* peer.write(read.data);
      }
      yield* peer.close();
      return count;
    });
    let sent = 0;
    const block = pattern(65_536);
    while ((yield* port.write(block, { timeout: 100 })).status === "accepted") sent += block.length;
    assert.ok(held(port) < MIB);
    yield* port.close();
    assert.equal(yield* echoing, sent);
  });
});
