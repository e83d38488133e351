/** Makes one exchange and checks its answer. It gives the milliseconds that the answer took. */
export type Exchange = (isPaced: boolean) => Promise<number>;

/** A program that has said that it is ready. */
export interface Running {
  /** The TCP port of a server. */
  readonly port: number;
  /** The lines that it prints from now on. */
  readonly output: AsyncIterator<string>;
}

/** The devices or clients of one program. Each is a lane, which makes one exchange at a time. */
export interface Load {
  readonly lanes: number;
  /** Milliseconds from one exchange of a lane to its next, at the real pace. */
  readonly period: number;
  /** How many messages an exchange has. */
  readonly messages: number;
  /** The program's time limit in milliseconds, which is its first argument. */
  readonly timeout: number;
  /** Its other arguments. */
  readonly args: readonly string[];
  /** Gives the way to open each lane. */
  attach(program: Running): (lane: number) => Exchange | Promise<Exchange>;
  /** Lets the time limit pass, and checks what the program does about it. */
  stall(program: Running): Promise<void>;
}
