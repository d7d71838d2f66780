import { eachRule } from "../../runtime/contract/argument-rules.js";
import type { Catalog, Schema, Tool } from "../../runtime/contract/index.js";
import { isMiss, selectPath } from "../../runtime/contract/schema/select.js";
import { parsePath } from "../../runtime/util/path.js";
import { cached } from "../../runtime/util/values.js";
import type { RuleId } from "../config/drift-rules.js";
import type { Direction } from "../model/schemas.js";
import { compareChoices, withoutEchoes } from "./arguments.js";
import { compareAuth } from "./auth.js";
import { type BoundPair, compareBindings, judgesBaseUrl } from "./bindings/index.js";
import type { Change } from "./change.js";
import { comparePolicies } from "./guards.js";
import { compareKeys } from "./keys.js";
import { type Member, membersOf, pairTools } from "./pairing.js";
import { SchemaComparison } from "./schemas/compare.js";
import { sameness } from "./schemas/same.js";
import { lostKeys, pathsReadBy, resultSchema, revealedSecrets } from "./shapes.js";
import { compareTool } from "./tool.js";

/** Keys of an API that count only as far as a tool uses them. */
const COMPARED_BY_TOOL = new Set(["schemas", "protocols", "credentials", "auth"]);

/** The spec's schemas for the arguments that the host fills, which the caller's input does not show. */
const filledSchemas = (tool: Tool): Map<string, [string[], Schema]> =>
  new Map(
    [...eachRule(tool.arguments)].flatMap(([path, { from, schema }]) =>
      from !== undefined && schema ? [[path.join("."), [path, schema]]] : [],
    ),
  );

function addSchemas(before: Member, after: Member, inputs: SchemaComparison, results: SchemaComparison): void {
  const [[old, oldApi], [tool, api]] = [before, after];
  inputs.add({ tool }, old.input, tool.input);
  const filled = filledSchemas(old);
  for (const [key, [path, schema]] of filledSchemas(tool)) {
    const earlier = filled.get(key);
    if (earlier) inputs.add({ tool, path }, earlier[1], schema);
  }
  const lost = lostKeys(tool, api);
  results.add({ tool }, resultSchema(old, oldApi, lost), resultSchema(tool, api, lost));
  for (const path of pathsReadBy(tool).map(parsePath)) {
    const was = selectPath(old.output ?? {}, path, oldApi.schemas);
    const is = selectPath(tool.output ?? {}, path, api.schemas);
    if (!isMiss(was) && !isMiss(is)) results.add({ tool, path }, was.schema, is.schema);
  }
}

function compareRevealed([old, oldApi]: Member, [tool, api]: Member): Change[] {
  // Under the same shape, a field that the spec now calls secret was given before too.
  const earlier = [
    ...revealedSecrets(old, oldApi),
    ...revealedSecrets({ ...tool, result_shape: old.result_shape, response_mode: old.response_mode }, api),
  ];
  return revealedSecrets(tool, api)
    .filter((path) => !earlier.includes(path))
    .map((path) => ({
      rule: "guard-loosened",
      text: `The "result_shape" now names the secret "${path}", so a model gets it unmasked.`,
      sites: [{ tool }],
    }));
}

function compareApis(before: Catalog, after: Catalog): Change[] {
  return after.apis.flatMap((api) => {
    const old = before.apis.find(({ name }) => name === api.name);
    const isUrlJudged = after.tools.some((tool) => tool.api === api.name && judgesBaseUrl(tool.binding));
    const ruleFor = (key: string): RuleId | undefined => {
      if (key === "base_url" && isUrlJudged) return undefined;
      if (key === "origins")
        return api.origins?.some((one) => !old?.origins?.includes(one)) ? "guard-changed" : undefined;
      if (key === "base_url" || key === "base_path" || key === "headers") return "wire-adjusted";
      return COMPARED_BY_TOOL.has(key) ? undefined : "guard-changed";
    };
    const changes = old ? compareKeys(old, api, { ruleFor, name: (key) => `"${key}" of ${api.name}` }) : [];
    return changes.map((change) => ({ ...change, api: api.name, sites: [] }));
  });
}

/** Everything that differs between two catalogs in what a tool sends, returns, shows or is allowed. */
export function compareCatalogs(before: Catalog, after: Catalog): Change[] {
  const earlier = pairTools(before, after);
  const comparisons = new Map<string, readonly [SchemaComparison, SchemaComparison]>();
  const bound: BoundPair[] = [];
  const changes = membersOf(after).flatMap((member): Change[] => {
    const [tool, api] = member;
    const sites = [{ tool }];
    const match = earlier.get(tool);
    if (!match) {
      const text = `${tool.operation} is a new tool (${tool.effect}).`;
      return [{ rule: "tool-added", text, after: tool.description, sites }];
    }
    const [old, oldApi] = match;
    const [inputs, results] = cached(comparisons, JSON.stringify([old.api, tool.api]), () => {
      const isSame = sameness(oldApi.schemas, api.schemas);
      const compare = (direction: Direction) => new SchemaComparison(oldApi.schemas, api.schemas, direction, isSame);
      return [compare("request"), compare("response")] as const;
    });
    bound.push([
      { tool: old, api: oldApi, binding: old.binding },
      { tool, api, binding: tool.binding },
    ]);
    if (inputs.isSame(old, tool)) return compareAuth(match, member);
    addSchemas(match, member, inputs, results);
    return [
      ...compareTool(old, tool, [before.policy, after.policy]).map((change) => ({
        ...change,
        sites: [{ tool: change.rule === "tool-renamed" ? old : tool }],
      })),
      ...compareRevealed(match, member),
      ...compareChoices(old, tool),
      ...compareAuth(match, member),
    ];
  });

  const kept = new Set([...earlier.values()].map(([tool]) => tool));
  const removed = before.tools
    .filter((tool) => !kept.has(tool))
    .map(
      (tool): Change => ({ rule: "tool-removed", text: `${tool.operation} is no longer a tool.`, sites: [{ tool }] }),
    );
  const policy = comparePolicies(before.policy, after.policy);
  return withoutEchoes([
    ...removed,
    ...changes,
    ...[...comparisons.values()].flat().flatMap((comparison) => comparison.changes()),
    ...compareBindings(bound),
    ...compareApis(before, after),
    ...policy.map((change) => ({ ...change, sites: [] })),
  ]);
}
