import { relative } from "node:path";
import { compareText } from "./util.js";

export interface Location {
  /** Absolute. */
  file: string;
  line?: number;
  column?: number;
}

export interface Problem {
  at: Location;
  /** The cause, then what to do. */
  message: string;
  /** Set where the specs may have moved under sound overrides: a drift check reports these instead of failing. */
  drift?: "stale_override" | "new_origin";
  api?: string;
  /** Where in the overrides it is, as the keys down to it. */
  keys?: readonly PropertyKey[];
  /** For a `result_shape` path that the reply lacks: the result's keys down to it. */
  shapeKeys?: readonly string[];
}

/** Input that Reach cannot use. The command prints every problem and exits with status 2. */
export class BadInput extends Error {
  readonly problems: readonly Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map((problem) => problem.message).join("\n"));
    this.problems = problems;
  }
}

/** Runs a step, and keeps its problems so that one run reports all of them. */
export function attempt<T>(problems: Problem[], step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    return keepProblems(problems, error);
  }
}

export function keepProblems(problems: Problem[], error: unknown): undefined {
  if (!(error instanceof BadInput)) throw error;
  problems.push(...error.problems);
}

/** Text from a spec must not move the cursor or start a line of its own. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, " ");
}

export function displayPath(file: string): string {
  const near = relative(process.cwd(), file) || ".";
  return near.length <= file.length ? near : file;
}

export function formatProblem({ at, message }: Problem): string {
  const position = at.line === undefined ? "" : `:${at.line}:${at.column ?? 1}`;
  return printable(`${displayPath(at.file)}${position}: ${message}`);
}

/** Each problem once, in the order of the files. */
export function formatProblems(problems: readonly Problem[]): string[] {
  const sorted = problems.toSorted(
    (a, b) =>
      compareText(a.at.file, b.at.file) ||
      (a.at.line ?? 0) - (b.at.line ?? 0) ||
      (a.at.column ?? 0) - (b.at.column ?? 0),
  );
  return [...new Set(sorted.map(formatProblem))];
}
