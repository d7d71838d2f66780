import { eachRule } from "../../runtime/arguments/rules.js";
import type { Api, Catalog, Effect, Schema, Tool } from "../../runtime/contract/index.js";
import { formatPath, parsePath } from "../../runtime/path.js";
import { pinnedPaths } from "../../runtime/policy/second-values.js";
import { isMiss, selectPath } from "../../runtime/schema/select.js";
import { cached } from "../../runtime/values.js";
import type { Direction } from "../schemas.js";
import { groupBy } from "../util.js";
import { compareChoices, ruleFacts, withoutEchoes } from "./arguments.js";
import { type BoundPair, compareBindings } from "./bindings/index.js";
import { type Change, textChange, type Unsited } from "./change.js";
import type { RuleId } from "./rules.js";
import { SchemaComparison } from "./schemas/compare.js";
import { sameness } from "./schemas/same.js";
import { compareAuth, compareKeys } from "./settings.js";
import { lostKeys, pathsReadBy, resultSchema } from "./shapes.js";

/** A tool, with its API. */
export type Member = [tool: Tool, api: Api];

const EFFECTS: readonly Effect[] = ["read", "write", "destructive"];

/** Keys of a tool that have rules of their own, or that only label it. */
const COMPARED = new Set<string>([
  ...["name", "operation", "operation_id", "tags", "description", "details", "deprecated", "effect"],
  ...["input", "output", "arguments", "choices", "auth", "binding"],
]);
/** Keys of an API that count only as far as a tool uses them. */
const COMPARED_BY_TOOL = new Set(["schemas", "descriptors", "xml_types", "credentials", "auth"]);
/** Settings that cannot let a call do or reveal more. Any other is a guard. */
const HARMLESS = new Set(["timeout_ms", "max_input_bytes", "max_return_bytes", "polling", "redirect", "paging"]);

function membersOf({ apis, tools }: Catalog): Member[] {
  const byName = new Map(apis.map((api) => [api.name, api]));
  return tools.map((tool) => [tool, byName.get(tool.api) ?? { name: tool.api, env_prefix: "", schemas: {} }]);
}

/** Each tool's earlier self: the one of its name, or else the only other one of its operation. */
export function pairTools(before: Catalog, after: Catalog): Map<Tool, Member> {
  const old = new Map(membersOf(before).map((member) => [member[0].name, member]));
  const names = new Set(after.tools.map((tool) => tool.name));
  const operation = (tool: Tool): string => `${tool.api} ${tool.operation}`;
  const left = groupBy(
    [...old.values()].filter(([tool]) => !names.has(tool.name)),
    ([tool]) => operation(tool),
  );
  return new Map(
    after.tools.flatMap((tool) => {
      const earlier = old.get(tool.name) ?? left.get(operation(tool))?.shift();
      return earlier ? [[tool, earlier] as const] : [];
    }),
  );
}

function compareTool(before: Tool, after: Tool): Unsited[] {
  const found: Unsited[] = [];
  const differs = (key: keyof Tool): boolean => before[key] !== after[key];
  const add = (rule: RuleId, key: keyof Tool, text: string): void =>
    void found.push({ rule, text, before: before[key], after: after[key] });

  if (differs("name")) add("tool-renamed", "name", `The tool ${before.name} is now called ${after.name}.`);
  if (differs("effect")) {
    const isWeaker = EFFECTS.indexOf(after.effect) < EFFECTS.indexOf(before.effect);
    const text = `The effect changed from ${before.effect} to ${after.effect}.`;
    add(isWeaker ? "effect-weakened" : "effect-strengthened", "effect", text);
  }
  const key = (["description", "details"] as const).find(differs);
  if (key) add("description-changed", key, `The description changed ${textChange(before[key], after[key])}.`);
  if (differs("deprecated")) {
    if (after.deprecated) add("tool-deprecated", "deprecated", "The operation is now deprecated.");
    else add("setting-changed", "deprecated", "The operation is no longer deprecated.");
  }
  const ruleFor = (name: string): RuleId | undefined => {
    // What a changed shape returns is judged field by field. Without one, the whole reply comes through.
    const isHarmless = HARMLESS.has(name) || (name === "result_shape" && after.result_shape);
    return COMPARED.has(name) ? undefined : isHarmless ? "setting-changed" : "guard-changed";
  };
  // A default pin follows a field's name, so it is lost without a stale override when the upstream renames the field.
  const [pins, kept] = [before, after].map((tool) => pinnedPaths(tool).map(formatPath)) as [string[], string[]];
  for (const path of pins.filter((one) => !kept.includes(one))) {
    found.push({ rule: "pin-removed", text: `"${path}" is no longer pinned.` });
  }
  return [
    ...found,
    ...compareKeys(before, after, { ruleFor }),
    ...compareKeys(ruleFacts(before), ruleFacts(after), { ruleFor: () => "guard-changed", name: (fact) => fact }),
  ];
}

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

function compareApis(before: Catalog, after: Catalog): Change[] {
  return after.apis.flatMap((api) => {
    const old = before.apis.find(({ name }) => name === api.name);
    const isSoap = after.tools.some((tool) => tool.api === api.name && tool.binding.protocol === "soap");
    const ruleFor = (key: string): RuleId | undefined => {
      // There it is an endpoint, which is judged with each tool's binding.
      if (key === "base_url" && isSoap) return undefined;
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
      ...compareTool(old, tool).map((change) => ({
        ...change,
        sites: [{ tool: change.rule === "tool-renamed" ? old : tool }],
      })),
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
  const policy = compareKeys(before.policy, after.policy, { ruleFor: () => "guard-changed" });
  return withoutEchoes([
    ...removed,
    ...changes,
    ...[...comparisons.values()].flat().flatMap((comparison) => comparison.changes()),
    ...compareBindings(bound),
    ...compareApis(before, after),
    ...policy.map((change) => ({ ...change, sites: [] })),
  ]);
}
