import assert from "node:assert/strict";
import { it } from "node:test";
import { DeviceError } from "@pendant/hal";
import { attempt, run, type Scope, scope, type Task, type Work } from "@pendant/task";
import { simulate } from "@pendant/task/testing";

export type Body = (s: Scope) => Task<void>;

/** Declares a test whose body is a task in a scope. */
export type TaskTest = (title: string, body: Body) => void;

export const inRealTime: TaskTest = (title, body) => void it(title, () => run(scope(body)));
export const inSimulatedTime: TaskTest = (title, body) =>
  void it(title, () => simulate(scope(body)));

/** Runs `work`, which must fail with a `DeviceError` of this kind, and gives the error. */
export function* failure(kind: string, work: Work<unknown>): Task<DeviceError> {
  const result = yield* attempt(work);
  assert.ok(!result.ok, `It succeeded, and should have failed as ${kind}`);
  if (!(result.error instanceof DeviceError)) throw result.error;
  assert.equal(result.error.kind, kind, result.error.message);
  return result.error;
}

export const bytes = (...values: number[]): Uint8Array => Uint8Array.from(values);

/** Bytes that repeat at no power of two, so that a misplaced piece shows. */
export const pattern = (length: number): Uint8Array =>
  Uint8Array.from({ length }, (_, index) => index % 251);
