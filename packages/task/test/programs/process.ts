import assert from "node:assert/strict";
import process from "node:process";
import { flushBeforeExit, Notification, timeout } from "@pendant/futures";
import { channel } from "@pendant/sync";
import {
  attempt,
  Lazy,
  main,
  never,
  produce,
  run,
  Scope,
  scope,
  sleep,
  withTimeout,
} from "@pendant/task";
import { liveHeap } from "../../../../test-support/heap.ts";
import { after, failAfter } from "../support.ts";

function* service(cleanupMs) {
  try {
    console.log("ready");
    yield* sleep(60_000);
  } finally {
    console.log("cleaning");
    yield* sleep(cleanupMs);
    console.log("cleaned");
  }
}

const deadlock = scope(function* (s) {
  s.defer(() => console.log("cleaned"));
  yield* s.spawn(new Notification({ reason: "a reply" }).wait(), { name: "client" });
});

function stray(callback) {
  setTimeout(callback, 5);
  return main(service(5)).then(() => console.log("carried on"));
}

async function tick() {
  await sleep(0);
  await sleep(60_000);
}

const programs = {
  value: async () => console.log(await main(withTimeout(after(5, "value"), 60_000))),
  failure: () => main(failAfter(1, new Error("broken"))),
  service: () => main(service(5)).then(() => console.log("carried on")),
  stuck: () => main(service(60_000)),
  deadlock: () => main(deadlock),
  unawaited: () => run(failAfter(1, new Error("unawaited"))),
  unjoined: () => void new Scope().spawn(failAfter(1, new Error("unjoined"))),
  abandoned() {
    const tasks = new Scope();
    const joining = run(tasks.join());
    tasks.spawn(function* () {
      yield* sleep(1);
      joining.cancel();
      throw new Error("abandoned");
    });
  },
  cancelled() {
    run(never);
    setTimeout(run(sleep(60_000)).cancel, 5);
  },
  frozen() {
    Object.freeze(Object.getPrototypeOf(function* () {}).prototype);
    run(service(0));
  },
  async around() {
    const dispose = async () => {
      await sleep(5);
      console.log("disposed");
      flushBeforeExit(() => sleep(5).then(() => console.log("flushed")));
    };
    await using _ = { [Symbol.asyncDispose]: dispose };
    setInterval(() => {}, 1000);
    await main(service(5));
    console.log("carried on");
  },
  caught: () => main(service(5)).catch(() => {}),
  "sets 3": () => main(service(5)).catch(() => process.exitCode = 3),
  "exits with 0": () => main(service(5)).catch(() => process.exit(0)),
  "exits with 78": () => main(service(5)).catch(() => process.exit(78)),
  async "other trees"() {
    const logsAtEnd = (ms, line) =>
      scope((s) => (s.defer(() => sleep(ms).then(() => console.log(line))), sleep(60_000)));
    void run(logsAtEnd(1, "tree"));
    await timeout(new Lazy(() => logsAtEnd(100, "lazy")).get(), 1);
    await main(service(5)).finally(() => console.log("after"));
  },
  async "left over"() {
    await main(async () => {
      void tick();
      await sleep(5);
      console.log("child");
    });
    console.log("ended");
  },
  async "left over in a scope"() {
    await main(scope(async (s) => {
      void tick();
      await s.spawn(sleep(1));
      s.spawn(async () => (await sleep(20), console.log("child")));
    }));
    console.log("ended");
  },
  // A timer that is due when an immediate ends may fire before the host tells of rejections.
  async "left over, and slow to unwind"() {
    await main(async () => {
      void tick().finally(async () => {
        for (let hop = 0; hop < 20; hop++) await null;
        for (const end = performance.now() + 5; performance.now() < end;);
      });
      await sleep(5);
      await new Promise((resolve) => setImmediate(resolve));
      console.log("child");
    });
    console.log("ended");
  },
  listener: () =>
    main(async () => {
      await attempt(withTimeout(async () => (void tick(), await never()), 5));
      await sleep(20);
      console.log("went on");
    }),
  async nohup() {
    setTimeout(() => process.kill(process.pid, "SIGHUP"));
    await main(sleep(100));
    console.log("survived");
  },
  async two() {
    setInterval(() => {}, 1000);
    await Promise.all([main(service(1), { grace: Infinity }), main(never, { grace: Infinity })]);
  },
  async wrapped() {
    setInterval(() => {}, 1000);
    await main(service(1), { grace: Infinity }).catch((cause) => {
      throw new Error("stopped", { cause });
    });
  },
  async "owned outside"() {
    await using s = new Scope();
    s.defer(() => console.log("deferred"));
    s.spawn(service(1));
    await main(never, { grace: Infinity });
  },
  async "failure with a writer"() {
    flushBeforeExit(() => sleep(5).then(() => console.log("flushed")));
    await main(failAfter(1, new Error("broken")));
  },
  reload() {
    process.on("SIGHUP", () => console.log("reloaded"));
    return main(service(5));
  },
  exception: () => stray(() => assert.fail("stray")),
  rejection: () => stray(() => void Promise.reject(new Error("stray"))),
  handled() {
    process.on("uncaughtException", (error) => console.log(error.message));
    setTimeout(() => assert.fail("thrown"));
    setTimeout(() => Promise.reject(new Error("rejected")), 5);
    return main(sleep(50));
  },
  "failed cleanup": () =>
    main(scope(function* (s) {
      s.defer(() => assert.fail("cleanup broke"));
      yield* service(5);
    })),
  forgotten() {
    const { sender } = channel(4);
    sender.send(1);
    sender.send(2).drop();
    process.exit(0);
  },
  async "forgotten emit"() {
    await using s = new Scope();
    await produce(s, (emit) => (emit(1), sleep(5))).receive();
  },
  async "forgotten among many"() {
    const { sender } = channel(10_000);
    const send = async (_, task) => {
      for (let i = 0; i < 500; i++) {
        const sent = sender.send(i);
        if (task === 2 && i === 250) sender.send(i);
        await sent;
      }
    };
    await Promise.all(Array.from({ length: 4 }, send));
    await liveHeap();
    await sleep(20);
    console.error("end");
  },
  async "sent later"() {
    const { sender } = channel(4);
    const [first, second] = [sender.send(1), sender.send(2)];
    await sleep(5);
    await first;
    second.drop();
  },
};

// Each runtime has one way to tell of a rejection at the top level, and another for the rest.
const running = programs[process.argv[2]]();
if (process.argv[3] === "await") await running;
