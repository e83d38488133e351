// Each of these depends on being the first task of its process.
import "./change-deno.ts";
import { AsyncLocalStorage } from "node:async_hooks";
import process from "node:process";
import { channel } from "@pendant/sync";
import { ready } from "@pendant/futures";
import {
  all,
  attempt,
  main,
  mapConcurrent,
  retry,
  run,
  scope,
  sleep,
  withTimeout,
} from "@pendant/task";

/** Calls back whenever one of these methods of any storage is called. */
function spy(names, onCall) {
  for (const name of names) {
    const original = AsyncLocalStorage.prototype[name];
    AsyncLocalStorage.prototype[name] = function (...args) {
      onCall();
      return original.apply(this, args);
    };
  }
}

const programs = {
  async generators() {
    let calls = 0;
    spy(["run", "enterWith"], () => calls++);
    await main(scope(function* (s) {
      s.spawn(function* () {
        yield* all([sleep(1), withTimeout(sleep(1), 60_000)]);
      });
      yield* retry(function* () {
        yield* sleep(1);
      }, { retries: 1 });
    }));
    console.log(calls);
  },
  async "plain makers"() {
    let isOn = false;
    // Deno's storage costs nothing while it is on, and is only looked at.
    if (!("Deno" in globalThis)) spy(["run", "enterWith"], () => isOn = true);
    spy(["disable"], () => isOn = false);
    await main(() =>
      scope(function* (s) {
        s.defer(() => {});
        yield* s.spawn(() => sleep(1));
        console.log(isOn);
      })
    );
  },
  async "plain first"() {
    const { sender, receiver } = channel(1);
    const take = async () => await receiver.receive();
    const outcome = await run(attempt(withTimeout(() => take(), 5)));
    sender.trySend("kept");
    console.log(outcome.error.name, await receiver.receive());
  },
  async "cache miss"() {
    const { sender, receiver } = channel(1);
    const take = async () => await receiver.receive();
    const lookUp = (key) => key < 5000 ? ready(key) : take();
    const keys = Array.from({ length: 5001 }, (_, key) => key);
    const outcome = await run(attempt(withTimeout(mapConcurrent(keys, 1, lookUp), 500)), {
      grace: 1000,
    });
    sender.trySend("kept");
    console.log(outcome.error.name, await receiver.receive());
  },
  "no internals": () => programs["plain first"](),
  changed: () => programs["plain first"](),
};

await programs[process.argv[2]]();
