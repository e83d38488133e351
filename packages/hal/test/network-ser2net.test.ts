import assert from "node:assert/strict";
import { describe } from "node:test";
import { openSerial } from "@pendant/hal";
import { TERMIOS2 } from "../src/serial/abi.ts";
import { dataOf } from "./conformance/serial.ts";
import { failure, inRealTime as test } from "./conformance/support.ts";
import { needsSer2net, ser2netIn } from "./ser2net.ts";
import { ptyIn, termiosOf } from "./serial-support.ts";

const OPTIONS = { baudRate: 57600 };

describe("ser2net", needsSer2net, () => {
  test("sets its device to the rate of an open, and of a change", function* (s) {
    const device = yield* ptyIn(s);
    const { url } = yield* ser2netIn(s, "rfc2217", device.path);
    const port = s.use(yield* openSerial(url, OPTIONS));
    assert.equal(termiosOf(device.path).u32(TERMIOS2.c_ospeed), 57600);
    yield* port.configure({ baudRate: 19200 });
    assert.equal(termiosOf(device.path).u32(TERMIOS2.c_ospeed), 19200);
  });

  test("need not acknowledge the modem lines", function* (s) {
    const { url } = yield* ser2netIn(s, "rfc2217", (yield* ptyIn(s)).path);
    const port = s.use(yield* openSerial(url, OPTIONS));
    port.setSignals({ dtr: false });
    const lines = { dtr: false, rts: true, cts: false, dsr: false, dcd: false, ri: false };
    assert.deepEqual(yield* port.readSignals(), lines);
  });

  test("outlasts a burst of commands", function* (s) {
    const device = yield* ptyIn(s);
    const { url } = yield* ser2netIn(s, "rfc2217", device.path);
    const port = s.use(yield* openSerial(url, OPTIONS));
    for (let count = 0; count < 1000; count++) port.discardInput();
    yield* port.writeLine("alive");
    assert.equal(yield* dataOf(device.readLine()), "alive");
    yield* port.flush();
  });

  for (const scheme of ["tcp", "rfc2217"] as const) {
    test(`passes on an unplug of its device, by ${scheme}`, function* (s) {
      const device = yield* ptyIn(s);
      const port = s.use(
        yield* openSerial((yield* ser2netIn(s, scheme, device.path)).url, OPTIONS),
      );
      yield* device.writeLine("last");
      assert.equal(yield* dataOf(port.readLine()), "last");
      device.abort();
      yield* failure("disconnected", port.read());
    });
  }

  test("is quoted when its device is missing", function* (s) {
    const { url } = yield* ser2netIn(s, "rfc2217", "/dev/no-such-port");
    assert.match((yield* failure("not-found", openSerial(url, OPTIONS))).message, /open failure/);
  });

  test("is told apart when it has only plain Telnet", function* (s) {
    const { url } = yield* ser2netIn(s, "telnet", (yield* ptyIn(s)).path);
    const error = yield* failure("unsupported", openSerial(url, OPTIONS));
    assert.match(error.message, /refuses RFC 2217/);
  });
});
