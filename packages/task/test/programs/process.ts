import process from "node:process";
import { Notification } from "@pendant/futures";
import { main, never, run, Scope, scope, sleep, withTimeout } from "@pendant/task";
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
  async frozen() {
    Object.freeze(Object.getPrototypeOf(function* () {}).prototype);
    const running = run(service(0));
    await sleep(1);
    running.cancel();
  },
};

programs[process.argv[2]]();
