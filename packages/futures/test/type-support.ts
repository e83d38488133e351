/** `true` only if the two types are the same, which is stricter than assignable. */
export type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true
  : false;

/** Compiles only if its type argument is `true`. */
export declare function holds<_Claim extends true>(): void;
