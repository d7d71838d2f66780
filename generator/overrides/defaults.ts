import type { ToolOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import type { Problem } from "../support/problems.js";

/** An API's `defaults`. One that names a field is for the tools that have the field, and must fit at least one. */
export class Defaults {
  /** For each default tried: true once it has fitted, else why it first did not. */
  readonly #outcomes = new Map<string, true | Problem[]>();

  constructor(
    readonly overrides: ToolOverrides,
    readonly scope: Scope,
  ) {}

  /** Gives what `apply` makes of the default at `keys`, if that fits this tool's operation. */
  ifFits<T>(keys: readonly PropertyKey[], apply: (scope: Scope) => T): T | undefined {
    const misfits: Problem[] = [];
    const result = apply(
      this.scope
        .at(...keys)
        .reportingTo((problem) => (problem.drift ? misfits.push(problem) : this.scope.add(problem))),
    );
    const id = JSON.stringify(keys);
    this.#outcomes.set(id, misfits.length === 0 || (this.#outcomes.get(id) ?? misfits));
    return misfits.length === 0 ? result : undefined;
  }

  /** Call once every tool has been made. */
  reportUnused(): void {
    for (const outcome of this.#outcomes.values()) {
      if (outcome === true) continue;
      for (const problem of outcome)
        this.scope.add({ ...problem, message: `This default fits no tool. ${problem.message}` });
    }
  }
}
