import { TimeoutError, UsageError } from "@pendant/futures";
import { CancelledError, DeadlockError, GraceError } from "../../errors.ts";
import { WorkerError } from "../errors.ts";

/** The classes that both threads have, so that `instanceof` works on either. */
const CLASSES = [
  AggregateError,
  CancelledError,
  DeadlockError,
  EvalError,
  GraceError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TimeoutError,
  TypeError,
  URIError,
  UsageError,
  WorkerError,
  Error,
];

/** Some runtimes keep these on a prototype, where a list of own properties would miss them. */
const INHERITED = ["name", "message", "stack", "code"];

/** An error's class and properties, most of which a clone would lose. */
export type ErrorData = [classIndex: number, properties: [string, PropertyDescriptor][]];

/** Describes `error`, with each property's value passed through `pack`. */
export function describeError(error: Error, pack: (value: unknown) => unknown): ErrorData {
  const inherited = INHERITED.filter((key) => key in error);
  const keys = new Set([...inherited, ...Object.getOwnPropertyNames(error)]);
  return [
    CLASSES.findIndex((known) => error instanceof known),
    [...keys].map((key) => {
      const enumerable = Object.prototype.propertyIsEnumerable.call(error, key);
      return [key, { value: pack(read(error, key)), enumerable }];
    }),
  ];
}

/** Turns `blank` into the error that was described, with each value passed through `unpack`. */
export function restoreError(
  blank: Error,
  [classIndex, properties]: ErrorData,
  unpack: (value: unknown) => unknown,
): void {
  Object.setPrototypeOf(blank, CLASSES[classIndex].prototype);
  for (const [key, { value, enumerable }] of properties) {
    const property = { value: unpack(value), enumerable, writable: true, configurable: true };
    Object.defineProperty(blank, key, property);
  }
}

function read(error: Error, key: string): unknown {
  try {
    return Reflect.get(error, key);
  } catch {
    return "[unreadable]";
  }
}
