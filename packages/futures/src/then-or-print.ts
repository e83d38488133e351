/** Marks an error with which a task withdraws a wait. */
export const WITHDRAWN: unique symbol = Symbol("WITHDRAWN");

/** A promise that knows whether anything has been chained to it. */
class Watched<T> extends Promise<T> {
  isHandled = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  override then<A, B>(...handlers: [never?, never?]): Promise<A | B> {
    this.isHandled = true;
    return super.then(...handlers);
  }
}

/** `wait.then(onValue)`. If a cancel withdraws it and nobody handles that, it is only printed. */
export function thenOrPrint<T, A>(
  wait: PromiseLike<T>,
  onValue: ((value: T) => A | PromiseLike<A>) | null | undefined,
): Promise<A> {
  const { promise, resolve, reject } = Watched.withResolvers<A>();
  wait.then(onValue, (error) => Promise.reject(error)).then(resolve, (error) => {
    if (error?.[WITHDRAWN] && !(promise as Watched<A>).isHandled) promise.catch(console.error);
    reject(error);
  });
  return promise;
}
