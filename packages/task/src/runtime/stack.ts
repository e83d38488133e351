const OWN_CODE =
  /(@pendant|packages)[\\/](futures|sync|task|streams|hal)[\\/]([\d.]+[\\/])?(src|dist)[\\/]/;
const HOST_CODE = /[( ](node|ext|native):/;
const POSITION = /:\d+:\d+\)?$/;
/** An error that is thrown again and again must not grow without end. */
const MAX_TRACES = 32;

/** For each error, how many traces it has been given, and those that its `stack` lacks so far. */
const additions = new WeakMap<Error, { count: number; readonly traces: Error[] }>();

function userFrames(trace: Error | undefined): string[] {
  const frames = trace?.stack?.split("\n") ?? [];
  return frames.filter((f) => POSITION.test(f) && !OWN_CODE.test(f) && !HOST_CODE.test(f));
}

/** The innermost frame of `trace` in the user's code, passing over constructors. */
export function callSite(trace: Error | undefined): string | undefined {
  return userFrames(trace).map((frame) => frame.trim()).find((f) => !f.startsWith("at new "));
}

/** Adds the user's frames that are on the stack now to those of `error`, and gives it back. */
export function addCallers(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  let added = additions.get(error);
  if (added === undefined) additions.set(error, added = { count: 0, traces: [] });
  if (added.count++ >= MAX_TRACES) return error;
  if (added.traces.push(new Error()) === 1) extendWhenRead(error, added.traces);
  return error;
}

/** Putting a trace into words costs ten times as much as taking it, and most are never read. */
function extendWhenRead(error: Error, traces: Error[]): void {
  const original = Object.getOwnPropertyDescriptor(error, "stack");
  if (!original?.configurable) return;
  function set(stack: unknown): void {
    // It may have been frozen meanwhile.
    if (!Reflect.defineProperty(error, "stack", original!)) return;
    traces.length = 0;
    Reflect.set(error, "stack", stack);
  }
  function get(): unknown {
    let stack = original!.get?.call(error) ?? original!.value;
    for (const frame of typeof stack === "string" ? traces.flatMap(userFrames) : []) {
      if (!stack.includes(frame.trim())) stack += `\n${frame}`;
    }
    set(stack);
    return stack;
  }
  Object.defineProperty(error, "stack", { get, set, configurable: true });
}

/**
 * A promise that rejects with `error`, after adding the async functions that await the promise
 * which is resolved with this one. An engine lists them only in a reaction that leads to them.
 */
export function rejectedWithCallers(error: unknown): Promise<never> {
  return Promise.resolve().then(() => {}).then(() => {
    throw addCallers(error);
  });
}
