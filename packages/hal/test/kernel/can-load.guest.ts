// Many frames each way, with can-utils at the other end, under random cancels.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import process from "node:process";
import { describe } from "node:test";
import { EMPTY, map, timeout } from "@pendant/futures";
import { type CanFrame, openCan } from "@pendant/hal";
import { fromPromise, type Scope } from "@pendant/task";
import fc from "fast-check";
import { inRealTime as test } from "../conformance/support.ts";
import { listening, queueCommand, queuedIn, shell, startIn, vcanIn } from "./can-interfaces.ts";

const FRAMES = process.env.PENDANT_FULL_LOAD ? 100_000 : 5000;
/** More than a socket holds. Each round of cangen's counts from 0. */
const ROUND = 1000;
const DICE = fc.sample(fc.noBias(fc.nat(7)), { seed: 26, numRuns: 1009 });
const WIRES = { vcan: vcanIn, "a queue": (s: Scope) => queuedIn(s, 4000) };

const numberOf = ({ data }: CanFrame) => data[0] | data[1] << 8;

for (const [name, wireIn] of Object.entries(WIRES)) {
  describe(`under load on ${name}`, () => {
    test("each frame is received in order, or counted as lost", function* (s) {
      const { near, far } = wireIn(s);
      const can = s.use(yield* openCan(near));
      const round = `cangen ${far} -c 50 -g 3 -I 1 -L 2 -D i -n ${ROUND}`;
      const peer = spawn("sh", ["-c", `while read _; do ${round}; done`]);
      s.defer(() => void peer.stdin.end());
      let [asked, next, received, cancels] = [0, 0, 0, 0];
      for (let turn = 0; received + can.countLost() < FRAMES; turn++) {
        const die = DICE[turn % DICE.length];
        const receive = die % 4 ? can.receiveMany(8 * die) : map(can.receive(), (frame) => [frame]);
        const got = yield* timeout(receive, die >> 2);
        if (!got.ok) cancels++;
        // A round starts only after a cancel, so there are some however slow this end is.
        if (!got.ok && received + can.countLost() === asked) {
          peer.stdin.write("\n");
          asked += ROUND;
        }
        for (const frame of got.ok ? got.value : []) {
          next += frame.lost;
          assert.equal(numberOf(frame), next++ % ROUND);
          received++;
        }
      }
      console.log(`${received} received, ${can.countLost()} lost, ${cancels} cancels`);
      assert.deepEqual([received + can.countLost(), can.tryReceive()], [FRAMES, EMPTY]);
    });

    test("each frame that was sent arrives in order, and no cancelled one does", function* (s) {
      const { near, far } = wireIn(s);
      const can = s.use(yield* openCan(near, { filters: [] }));
      // With this buffer candump drops nothing, so it need not run after every frame.
      const command = `candump -r 400000000 -n ${FRAMES} ${far} >/tmp/dump`;
      const dump = startIn(s, `renice -n 19 -p $$; exec ${command}`);
      yield* listening(far, "all");
      const sent = new Int32Array(FRAMES);
      let cancels = 0;
      for (let [id, count] = [0, 0]; count < FRAMES; id++) {
        const send = can.send({ id, extended: true });
        const die = DICE[id % DICE.length];
        // Now and then the queue is slow enough to hold up any emulator, until ten sends give up.
        if (id % 5000 === 0 && name === "a queue") shell(queueCommand(200));
        if (die > 1) yield* send;
        if (die > 1 || (yield* timeout(send, die)).ok) sent[count++] = id;
        else if (++cancels % 10 === 0) shell(queueCommand(4000));
      }
      yield* fromPromise(dump);
      const heard = readFileSync("/tmp/dump", "latin1").match(/[0-9A-F]{8}/g)!;
      console.log(`${heard.length} sent, ${cancels} cancels`);
      // Without a queue a send never waits, and so cannot be cancelled.
      assert.deepEqual([heard.length, cancels > 0], [FRAMES, name === "a queue"]);
      assert.equal(heard.findIndex((text, index) => parseInt(text, 16) !== sent[index]), -1);
    });
  });
}
