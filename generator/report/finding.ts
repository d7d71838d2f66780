import type { Step } from "../../runtime/util/path.js";
import type { Location } from "../support/problems.js";
import { grouped } from "../support/util.js";

export interface Place {
  tool: string;
  path?: readonly Step[];
}

export interface Usage extends Location {
  code: string;
}

/** One entry of a drift or lint report. Its texts may come from a spec, so each format escapes them. */
export interface Finding {
  rule: string;
  level: string;
  message: string;
  /** What to do about it. */
  advice?: string;
  /** The tools that it is about. The message speaks of the first. */
  places: readonly Place[];
  api?: string;
  /** Stays the same for the same change, and for no other. */
  id?: string;
  before?: unknown;
  after?: unknown;
  /** Overrides that mend it, as YAML. */
  fix?: string;
  at?: Location;
  usages?: readonly Usage[];
  /** Why it was accepted. */
  reason?: string;
}

export interface Report {
  kind: "drift" | "lint";
  /** The three levels, worst first. */
  levels: readonly string[];
  summary: string;
  findings: readonly Finding[];
  accepted: readonly Finding[];
  /** What the reader should know that is no finding. */
  notes: readonly string[];
  /** Further keys of the JSON report. */
  data?: Readonly<Record<string, unknown>>;
}

export const worstFirst =
  (levels: readonly string[]) =>
  (a: Finding, b: Finding): number =>
    levels.indexOf(a.level) - levels.indexOf(b.level);

export const countsByLevel = (findings: readonly Finding[], levels: readonly string[]): [string, number][] =>
  levels.map((level) => [level, findings.filter((finding) => finding.level === level).length]);

/** `2 breaking, 1 safe` */
export const tally = (findings: readonly Finding[], levels: readonly string[]): string =>
  countsByLevel(findings, levels)
    .flatMap(([level, count]) => (count > 0 ? `${grouped(count)} ${level}` : []))
    .join(", ");

/** Whether a finding is at least as bad as `failOn`, which is a level, `any` or `never`. */
export function fails({ findings, levels }: Report, failOn: string): boolean {
  const limit = failOn === "any" ? levels.length : levels.indexOf(failOn);
  return findings.some((finding) => levels.indexOf(finding.level) <= limit);
}
