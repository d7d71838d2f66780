import { dump } from "js-yaml";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import type { BuiltApi } from "../build/build-api.js";
import { LINT_LEVELS, LINT_RULES, type LintRule } from "../config/lint-rules.js";
import type { ApiOverrides } from "../config/schema.js";
import type { BuiltTool } from "../overrides/links.js";
import { applyAcceptances } from "../report/accept.js";
import { type Finding, type Report, tally, worstFirst } from "../report/finding.js";
import { counted, groupBy } from "../support/util.js";
import type { Check, Flaw } from "./check.js";
import { checkDescription, lookAlikes } from "./descriptions.js";
import { checkEffect } from "./effects.js";
import { checkFreeText, checkOptionalBounds, checkUndescribed, checkUserIds } from "./parameters.js";
import { checkInputSize, checkResultSize } from "./sizes.js";
import type { SpecFinding } from "./spec.js";

const CHECKS: readonly Check[] = [
  checkDescription,
  checkUndescribed,
  checkFreeText,
  checkInputSize,
  checkResultSize,
  checkUserIds,
  checkOptionalBounds,
  checkEffect,
];

/** The least score for each grade. */
const GRADES = { A: 90, B: 75, C: 60, D: 40, F: 0 };

/** YAML whose maps are on one line from `flowLevel` down. */
const overridesFor = (api: string, settings: ApiOverrides, flowLevel: number): string =>
  dump({ apis: { [api]: settings } }, { flowLevel, lineWidth: -1, noRefs: true }).trimEnd();

const finding = (rule: LintRule, rest: Omit<Finding, "rule" | "level">): Finding => ({
  rule,
  level: LINT_RULES[rule].level,
  ...rest,
});

function lintApi(
  { api, builtTools, skipped }: BuiltApi,
  overrides: ApiOverrides,
  alike: Map<BuiltTool, Flaw>,
): Finding[] {
  const byId = groupBy(builtTools, ({ tool }) => tool.operation_id);
  const flaws = builtTools.flatMap((one) => {
    const { name, operation, operation_id: id } = one.tool;
    const isIdClear = id && byId.get(id)?.every(({ tool }) => tool.operation === operation);
    const key = isIdClear && own(overrides.tools, operation) === undefined ? id : operation;
    return [...CHECKS.flatMap((check) => check(one, overrides)), alike.get(one) ?? []].flat().map((flaw) =>
      finding(flaw.rule, {
        message: flaw.message,
        places: [{ tool: name }],
        api: api.name,
        advice: "Add this to the overrides:",
        fix: overridesFor(api.name, { tools: { [key]: flaw.fix } }, flaw.fix.params ? 6 : 5),
      }),
    );
  });
  const lost = skipped.map(({ operation, reason }) =>
    finding("operation-skipped", {
      message: `${operation} is no tool. ${reason.message}`,
      places: [],
      api: api.name,
      at: reason.at,
      advice: "Repair the spec, with an overlay if it is not yours, or leave the operation out:",
      fix: overridesFor(api.name, { exclude: [operation] }, 3),
    }),
  );
  return [...flaws, ...lost];
}

/** Grades the tools of a build, and says what its readers had to skip or guess, and what `inSpecs` has. */
export function lintReport({ apis, catalog, overrides, warnings }: Build, inSpecs: SpecFinding[] = []): Report {
  const misspelt = new Set(apis.flatMap((api) => api.misspelt));
  const alike = lookAlikes(apis.flatMap(({ builtTools }) => builtTools));
  const all = [
    ...apis.flatMap((api) => lintApi(api, own(overrides.apis, api.api.name) ?? {}, alike)),
    ...inSpecs.map(({ rule, ...rest }) => finding(rule, rest)),
    ...warnings
      .filter((warning) => !misspelt.has(warning))
      .map(({ message, at, api }) => finding("spec-warning", { message, at, api, places: [] })),
  ];
  const sorted = applyAcceptances(all.sort(worstFirst(LINT_LEVELS)), overrides.accept ?? [], LINT_RULES);

  const byTool = groupBy(sorted.findings, ({ places }) => places[0]?.tool);
  const grades = catalog.tools.map(({ name }) => {
    const costs = (byTool.get(name) ?? []).map(({ rule }) => LINT_RULES[rule as LintRule].cost);
    const score = Math.max(0, 100 - costs.reduce((sum: number, cost) => sum + cost, 0));
    return { tool: name, score, grade: Object.entries(GRADES).find(([, least]) => score >= least)?.[0] };
  });
  const byGrade = groupBy(grades, ({ grade }) => grade);
  const spread = Object.keys(GRADES).flatMap((grade) =>
    byGrade.has(grade) ? `${byGrade.get(grade)?.length} ${grade}` : [],
  );
  const { length } = sorted.findings;
  const found = length > 0 ? `${counted(length, "finding")}: ${tally(sorted.findings, LINT_LEVELS)}.` : "No findings.";
  const summary = `${counted(grades.length, "tool")} graded${spread.length > 0 ? `: ${spread.join(", ")}` : ""}. ${found}`;
  return { kind: "lint", levels: LINT_LEVELS, ...sorted, summary, data: { grades } };
}
