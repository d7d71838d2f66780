import { attempt, BadInput, type Location, type Problem } from "./problems.js";

/** A fault in one part of a spec. Only the operations that need that part are lost. */
export class SpecFault extends Error {
  constructor(
    message: string,
    readonly locate: () => Location,
  ) {
    super(message);
  }

  problem(): Problem {
    return { at: this.locate(), message: this.message };
  }
}

/** Runs a step whose fault spoils only a part of the spec. `onFault` says what stands in for its result. */
export function catchFault<T, U>(step: () => T, onFault: (fault: SpecFault) => U): T | U {
  try {
    return step();
  } catch (error) {
    if (error instanceof SpecFault) return onFault(error);
    throw error;
  }
}

/** Runs a step whose fault spoils the whole spec. */
export const orBadInput = <T>(step: () => T): T =>
  catchFault(step, (fault) => {
    throw new BadInput(fault.problem());
  });

/** Runs a step of a check that leaves broken references and files to the reader, which reports those that matter. */
export const unlessBroken = <T>(step: () => T): T | undefined => attempt([], () => orBadInput(step));

/** A place where a spec breaks the rules of its format, but can still be read. */
export interface SpecFlaw extends Problem {
  /** The operation that it lies in, if any. */
  operation?: string;
}
