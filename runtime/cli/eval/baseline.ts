import { writeFileSync } from "node:fs";
import { z } from "zod";
import { readJson } from "../../util/files/read.js";
import type { CaseResult } from "./run-case.js";
import type { Scores } from "./score.js";

const score = z.number().min(0).max(1);
const BASELINE = z.object({
  format_version: z.literal(1, "This release reads version 1."),
  cases: z.array(z.object({ name: z.string(), tool_choice: score, arguments: score })),
});
const KINDS = ["tool_choice", "arguments"] as const;
const FULL: Scores = { tool_choice: 1, arguments: 1 };

type Baseline = ReadonlyMap<string, Scores>;

export interface EvalReport {
  passed: boolean;
  /** Means over the cases. */
  scores: Scores;
  baseline: Scores;
  /** What the cases lost, as a share of all. A gain in one case does not hide a loss in another. */
  drop: Scores;
  cases: (CaseResult & { dropped: boolean })[];
}

export function readBaseline(file: string): Baseline {
  const { cases } = readJson(file, BASELINE, "a baseline from reach eval --save-baseline");
  return new Map(cases.map(({ name, ...scores }) => [name, scores]));
}

export function saveBaseline(file: string, results: readonly CaseResult[]): void {
  const cases = results.map(({ notes, ...scores }) => scores);
  writeFileSync(file, `${JSON.stringify({ format_version: 1, cases }, null, 2)}\n`);
}

/** A case that the baseline lacks is held to full marks. */
export function judge(results: readonly CaseResult[], baseline: Baseline, tolerance: number): EvalReport {
  const before = ({ name }: CaseResult) => baseline.get(name) ?? FULL;
  const loss = (result: CaseResult, kind: keyof Scores) => Math.max(0, before(result)[kind] - result[kind]);
  const means = (of: (result: CaseResult, kind: keyof Scores) => number): Scores => {
    const mean = (kind: keyof Scores) => results.reduce((sum, result) => sum + of(result, kind), 0) / results.length;
    return { tool_choice: mean("tool_choice"), arguments: mean("arguments") };
  };
  const isOver = (lost: number, limit: number) => lost > limit + 1e-9;
  const drop = means(loss);
  return {
    passed: !KINDS.some((kind) => isOver(drop[kind], tolerance)),
    scores: means((result, kind) => result[kind]),
    baseline: means((result, kind) => before(result)[kind]),
    drop,
    cases: results.map((result) => ({ ...result, dropped: KINDS.some((kind) => isOver(loss(result, kind), 0)) })),
  };
}
