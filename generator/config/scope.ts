import type { KeyPath } from "../../runtime/util/files/positions.js";
import type { Location, Problem } from "../support/problems.js";

/** A place in the overrides file, for reporting what is wrong there. */
export class Scope {
  /** For asking what an override means, where its problems are reported elsewhere. */
  static readonly UNHEARD = new Scope(
    () => ({ file: "" }),
    () => {},
  );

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
    const keys = this.path;
    return { at: this.locate(keys), message, api: keys[0] === "apis" ? keys[1]?.toString() : undefined, keys };
  }

  /** The override makes no sense, whatever the spec says. */
  error(message: string): undefined {
    this.report(this.problem(message));
  }

  /** The override does not fit the spec, which may have changed under it. */
  stale(message: string, shapeKeys?: readonly string[]): undefined {
    this.report({ ...this.problem(message), drift: "stale_override", shapeKeys });
  }

  add(problem: Problem): void {
    this.report(problem);
  }
}
