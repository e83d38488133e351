import "@pendant/task/worker";
import { sleep } from "@pendant/task";

export function* add(a: number, b: number) {
  yield* sleep(1);
  return a + b;
}
