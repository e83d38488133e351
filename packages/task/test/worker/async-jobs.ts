import { setTimeout as delay } from "node:timers/promises";
import { runningTask } from "@pendant/futures";
import { channel } from "@pendant/sync";
import { blockingRun, currentSignal, never, run, sleep } from "@pendant/task";
import { throwIfCancelled } from "@pendant/task/worker";
import { Flags } from "./flags.ts";

async function withCleanup(memory: SharedArrayBuffer, wait: () => unknown) {
  const flags = new Flags(memory);
  try {
    flags.set("started");
    await wait();
  } finally {
    await sleep(5);
    flags.set("cleaned");
  }
}

function spin() {
  for (;;) throwIfCancelled();
}

export const waitAsync = async (memory: SharedArrayBuffer) => await withCleanup(memory, never);
export const waitPlain = (memory: SharedArrayBuffer) => withCleanup(memory, never);
export const spinAtOnce = async (memory: SharedArrayBuffer) => await withCleanup(memory, spin);
export const spinPlain = (memory: SharedArrayBuffer) => withCleanup(memory, spin);

export async function spinLater(memory: SharedArrayBuffer) {
  await sleep(1);
  await withCleanup(memory, spin);
}

export function waitByThen(memory: SharedArrayBuffer) {
  const flags = new Flags(memory);
  flags.set("started");
  return never().finally(() => flags.set("cleaned"));
}

export function waitOnCurrentSignal(memory: SharedArrayBuffer) {
  const flags = new Flags(memory);
  flags.set("started");
  return delay(1e6, undefined, { signal: currentSignal() }).finally(() => flags.set("cleaned"));
}

export const cached = (memory?: SharedArrayBuffer) => memory ? waitPlain(memory) : "hit";
export const cachedLater = (isHit: boolean, memory?: SharedArrayBuffer) =>
  isHit ? "hit" : memory ? waitPlain(memory) : delay(1, "miss");

export const blockTwice =
  () => [blockingRun(() => sleep(1)), blockingRun(() => sleep(1)), runningTask()];

export async function taskName() {
  await sleep(1);
  return runningTask()?.name;
}

const inbox = channel<number>(4);
export const put = (item: number) => void inbox.sender.trySend(item);
export const take = async (memory = new Flags().memory) => {
  new Flags(memory).set("started");
  return await inbox.receiver.receive();
};

let total = 0;
async function addUp() {
  for (;;) total += await inbox.receiver.receive() as number;
}

export const startFromSync = () => void addUp();
export async function startWithRun(memory: SharedArrayBuffer) {
  void run(addUp);
  await withCleanup(memory, never);
}
export async function startBare(memory?: SharedArrayBuffer) {
  console.error = (error) => warnings.push(error.message);
  void addUp();
  await sleep(1);
  if (memory) await withCleanup(memory, never);
}
export async function totalOnceAdded() {
  while (total === 0) await sleep(1);
  return total;
}

const warnings: string[] = [];
export async function firstWarning() {
  while (warnings.length === 0) await sleep(1);
  return warnings[0];
}
