import type { BuiltApi } from "../build/build-api.js";
import type { LintRule } from "../config/lint-rules.js";
import type { Finding } from "../report/finding.js";
import type { SpecFlaw } from "../support/faults.js";
import { groupBy } from "../support/util.js";

export type SpecFinding = Omit<Finding, "level"> & { rule: LintRule };

const placeOf = ({ at }: SpecFlaw): string => `${at.file}:${at.line}:${at.column}`;

/** Where an API's spec breaks the rules of its format, with the tools that this bears on. */
export async function specFindings({ api, builtTools, misspelt, validate }: BuiltApi): Promise<SpecFinding[]> {
  const tools = groupBy(builtTools, ({ tool }) => tool.operation);
  const findingsOf = (rule: LintRule, { message, at, operation }: SpecFlaw): SpecFinding[] => {
    const finding = {
      rule,
      message,
      at,
      api: api.name,
      advice: "Repair the spec, with an overlay if it is not yours.",
    };
    if (operation === undefined) return [{ ...finding, places: [] }];
    // An operation that is left out is nobody's concern.
    return (tools.get(operation) ?? []).map(({ tool }) => ({ ...finding, places: [{ tool: tool.name }] }));
  };
  const explained = new Set(misspelt.map(placeOf));
  const invalid = ((await validate?.()) ?? []).filter((flaw) => !explained.has(placeOf(flaw)));
  return [
    ...misspelt.flatMap((flaw) => findingsOf("key-misspelt", flaw)),
    ...invalid.flatMap((flaw) => findingsOf("spec-invalid", flaw)),
  ];
}
