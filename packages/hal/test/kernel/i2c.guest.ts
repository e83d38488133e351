import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { after, describe } from "node:test";
import { select, timeout } from "@pendant/futures";
import { type I2cBus, openI2c } from "@pendant/hal";
import { type AdapterName, i2cConformance, MEMORY, SLOW } from "../conformance/i2c.ts";
import { failure, inRealTime } from "../conformance/support.ts";
import { countDescriptors } from "./guest.ts";

const FULL = 20;
/** Fails with the error number that is written to it. */
const FAULTY = 0x61;
const EREMOTEIO = 121;

const stub = readdirSync("/sys/class/i2c-dev").find((name) =>
  readFileSync(`/sys/class/i2c-dev/${name}/name`, "utf8").startsWith("SMBus stub")
);

describe("the kernel's i2c-dev driver", () => {
  const open = (adapter: AdapterName) => openI2c(adapter === "full" ? FULL : `/dev/${stub}`);
  // Starting a thread takes seconds under emulation, so most tests share these.
  const buses: Partial<Record<AdapterName, I2cBus>> = {};
  after(() => Promise.all(Object.values(buses).map((bus) => bus.close())));
  function* borrow(adapter: AdapterName) {
    return buses[adapter] ??= yield* open(adapter);
  }

  i2cConformance(inRealTime, () => ({ open, borrow }));

  inRealTime("each fault that adapters report has its kind and its code", function* () {
    const chip = (yield* borrow("full")).device(FAULTY);
    const errno = { ...constants.errno, EREMOTEIO };
    const kinds = {
      EREMOTEIO: "no-acknowledge",
      ETIMEDOUT: "io",
      EAGAIN: "io",
      EBUSY: "io",
      EOPNOTSUPP: "unsupported",
      EIO: "io",
    };
    for (const [code, kind] of Object.entries(kinds)) {
      const error = yield* failure(kind, chip.write([errno[code as keyof typeof kinds]]));
      assert.equal(error.code, code);
    }
  });

  inRealTime("a descriptor is never closed under a running transfer", function* () {
    const before = countDescriptors(/i2c-/);
    const bus = yield* openI2c(FULL);
    yield* timeout(bus.device(SLOW).read(1), 0);
    const closing = bus.close();
    assert.equal(countDescriptors(/i2c-/), before + 1);
    yield* closing;
    assert.equal(countDescriptors(/i2c-/), before);
  });

  inRealTime("a dropped open leaves no descriptor", function* () {
    const before = countDescriptors(/i2c-/);
    assert.equal((yield* timeout(openI2c(FULL), 0)).ok, false);
    assert.equal(countDescriptors(/i2c-/), before);
  });

  inRealTime("a stuck bus does not hold up another", function* () {
    const slow = (yield* borrow("full")).device(SLOW);
    const other = (yield* borrow("SMBus-only")).device(MEMORY);
    yield* other.read(1);
    const first = yield* select({ slow: slow.read(1), other: other.read(1) });
    assert.equal(first.key, "other");
  });
});
