import type { Location, Problem } from "../problems.js";
import type { KeyPath } from "../source/positions.js";

/** A place in the overrides file, for reporting what is wrong there. */
export class Scope {
  constructor(
    private readonly locate: (path: KeyPath) => Location,
    private readonly report: (problem: Problem) => void,
    private readonly path: KeyPath = [],
  ) {}

  at(...keys: PropertyKey[]): Scope {
    return new Scope(this.locate, this.report, [...this.path, ...keys]);
  }

  /** The same place, with its problems going elsewhere. */
  reportingTo(report: (problem: Problem) => void): Scope {
    return new Scope(this.locate, report, this.path);
  }

  problem(message: string): Problem {
    return { at: this.locate(this.path), message, api: this.path[0] === "apis" ? this.path[1]?.toString() : undefined };
  }

  /** The override makes no sense, whatever the spec says. */
  error(message: string): undefined {
    this.report(this.problem(message));
  }

  /** The override does not fit the spec, which may have changed under it. */
  stale(message: string): undefined {
    this.report({ ...this.problem(message), drift: "stale_override" });
  }

  add(problem: Problem): void {
    this.report(problem);
  }
}
