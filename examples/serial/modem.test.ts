import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { SimulatedSerial } from "@pendant/hal/sim";
import { all, attempt, type Scope, scope, sleep, type Task, TimeoutError } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { runProgram } from "../../test-support/runtime.ts";
import { Modem } from "./modem.ts";

function withModem(
  title: string,
  body: (modem: Modem, serial: SimulatedSerial, s: Scope, notices: string[]) => Task<void>,
): void {
  it(title, () =>
    simulate(scope(function* (s) {
      const serial = s.use(new SimulatedSerial());
      const notices: string[] = [];
      const port = s.use(yield* serial.open({ baudRate: 9600 }));
      yield* body(new Modem(port, (line) => notices.push(line)), serial, s, notices);
    })));
}

describe("the modem example", () => {
  it("runs against its simulated modem", async () => {
    const { stdout } = await runProgram(new URL("./modem.ts", import.meta.url));
    assert.equal(stdout, "maker: Pendant\nnotice: RING\nsignal: +CSQ: 21,99\n");
  });

  withModem("gives each of several tasks its own reply", function* (modem, serial, s) {
    s.background(serial.respond((line) => `\r\n${line.slice(2)}!\r\n\r\nOK\r\n`, { delay: 30 }));
    assert.deepEqual(yield* all([modem.command("AT1"), modem.command("AT2")]), [["1!"], ["2!"]]);
  });

  withModem("sends a message at the prompt", function* (modem, { device }, s, notices) {
    const sending = s.spawn(modem.sendText("+15550100", "Pump 3 stopped"));
    yield* device.readUntil('AT+CMGS="+15550100"\r');
    yield* device.write("\r\nRING\r\n\r\n> ");
    const text = yield* device.readUntil("\x1a");
    assert.equal(text.status === "data" && text.data, "Pump 3 stopped");
    yield* device.write("\r\n+CMGS: 42\r\n\r\nOK\r\n");
    assert.deepEqual([yield* sending, notices], [42, ["RING"]]);
  });

  withModem("throws a refusal", function* (modem, serial, s) {
    s.background(serial.respond(() => "\r\n+CMS ERROR: 310\r\n"));
    for (const work of [modem.command("AT+CPIN?"), modem.sendText("1", "x")]) {
      const result = yield* attempt<unknown>(work);
      assert.match(String(!result.ok && result.error), /\+CMS ERROR: 310/);
    }
  });

  withModem("does not take a late reply for the next one", function* (modem, serial, s) {
    s.background(function* () {
      yield* serial.device.readLine();
      yield* sleep(1500);
      yield* serial.device.write("\r\nlate\r\n\r\nOK\r\n");
      yield* serial.respond({ "\x1bAT+CMGF?": "+CMGF: 1\r\nOK\r\n", AT2: "own\r\nOK\r\n" });
    });
    const first = yield* attempt(modem.command("AT1"));
    assert.ok(!first.ok && first.error instanceof TimeoutError);
    assert.deepEqual(yield* modem.command("AT2"), ["own"]);
  });
});
