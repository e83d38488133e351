// What needs no CAN in the kernel. The conformance suite has the rest.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join, never, sleep, timeout } from "@pendant/futures";
import { openCan, openIsoTp, openPwm } from "@pendant/hal";
import { SimulatedCan } from "@pendant/hal/sim";
import { inSimulatedTime } from "./conformance/support.ts";

test("bad arguments are refused before anything is opened", () => {
  const ids = { sendId: 1, receiveId: 2 };
  for (
    const call of [
      ...["", "a-name-of-sixteen", "can0:1", "can0\0", "/dev/can0", 0 as never].map((name) => () =>
        openCan(name)
      ),
      ...[[{ id: 0x800 }], [{ id: 1, mask: -1 }], [{}], [null], {}, Array(513).fill({ id: 1 })]
        .map((filters) => () => openCan("can0", { filters } as never)),
      () => openCan("can0", { echo: 1 as never }),
      () => openIsoTp("can0", undefined as never),
      ...[
        { sendId: 2 },
        { receiveId: 0x800 },
        { padding: true },
        { blockSize: 256 },
        { separationTime: 1.5 },
        { address: { send: 1 } },
        { bitRateSwitch: true },
      ].map((options) => () => openIsoTp("can0", { ...ids, ...options } as never)),
      () => openPwm("pwmchip0", -1, { period: 1 }),
      () => openPwm(0 as never, 0, { period: 1 }),
    ]
  ) assert.throws(call, { name: "UsageError" }, String(call));
});

inSimulatedTime("simulated frames take their time on the wire, one after another", function* (s) {
  const bus = new SimulatedCan({ bitRate: 1000 });
  const can = s.use(yield* bus.open({ echo: true }));
  yield* can.send({ id: 1, data: [1] });
  yield* can.send({ id: 1, extended: true });
  assert.deepEqual([(yield* can.receive()).timestamp, (yield* can.receive()).timestamp], [55, 122]);
});

inSimulatedTime("frames that a join abandons come again, in order", function* (s) {
  const can = s.use(yield* new SimulatedCan().open({ echo: true }));
  for (const id of [1, 2, 3, 4]) yield* can.send({ id });
  yield* sleep(100);
  yield* timeout(join(can.receive(), can.receiveMany(2), never()), 1);
  assert.deepEqual((yield* can.receiveMany()).map(({ id }) => id), [1, 2, 3, 4]);
});
