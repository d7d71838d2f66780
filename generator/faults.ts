import { SpecFault } from "./openapi/spec.js";
import { BadInput } from "./problems.js";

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
