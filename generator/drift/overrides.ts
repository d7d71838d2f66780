import { dump } from "js-yaml";
import type { Catalog, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import type { BuiltTool } from "../overrides/links.js";
import type { Problem } from "../support/problems.js";
import type { Change } from "./change.js";
import { type Member, pairTools } from "./pairing.js";
import { entriesTo, lostKeys, pathOfEntry, withEntry } from "./shapes.js";
import { successor } from "./successor.js";

/** The tools whose entry in the overrides has the problem. Those of an operation that is gone are in `before`. */
function toolsOf({ keys = [], api }: Problem, { catalog, overrides }: Build, before: Catalog): Tool[] {
  // As in `apis.shop.tools.getOrder[1]`.
  const [, , section, key, index] = keys;
  if (section !== "tools" || typeof key !== "string") return [];
  const entry = own(own(overrides.apis, api ?? "")?.tools, key);
  const listed = Array.isArray(entry) && typeof index === "number" ? entry : undefined;
  const isMeant = (tool: Tool): boolean =>
    tool.api === api &&
    (tool.operation_id === key || tool.operation === key) &&
    (!listed || listed[Number(index)]?.name === listed.find(({ name }) => name === tool.name)?.name);
  const current = catalog.tools.filter(isMeant);
  return current.length > 0 ? current : before.tools.filter(isMeant);
}

/** A `result_shape` path that the reply used to have. */
function shapeChange(
  { at, keys = [], shapeKeys }: Problem,
  before: Member,
  { tool, operation, table }: BuiltTool,
): Change | undefined {
  // Use the operation's whole reply, since a GraphQL tool's own `output` holds only the fields that it selects.
  const after: Member = [
    { ...tool, output: operation.tool.output },
    { ...before[1], schemas: table },
  ];
  const isIt = (lost: { keys: readonly string[] }): boolean => String(lost.keys) === String(shapeKeys);
  const lost = lostKeys(...after).find(isIt);
  const entry = lost && entriesTo(tool.result_shape, lost.keys).at(-1);
  const existed = lost && entriesTo(before[0].result_shape, lost.keys).at(lost.keys.length - 1);
  if (!lost || !entry || !existed || pathOfEntry(existed) !== pathOfEntry(entry)) return undefined;
  if (lostKeys(...before).some(isIt)) return undefined;

  const path = successor(before, after, lost);
  const mended = path && (typeof entry === "string" ? path : { ...entry, path });
  // A shape written as a list cannot rename a field, so the fix rewrites the whole shape as a map.
  const isList = keys.slice(keys.indexOf("result_shape")).some((key) => typeof key === "number");
  const line = isList
    ? { result_shape: withEntry(tool.result_shape ?? {}, lost.keys, () => mended) }
    : { [lost.keys.at(-1) ?? ""]: mended };
  return {
    rule: "shape-field-removed",
    text: `reads "${pathOfEntry(entry)}", which the reply no longer has${path ? `; it seems to be "${path}" now` : ""}`,
    subject: "result field",
    label: lost.keys.at(-1),
    before: pathOfEntry(entry),
    after: path,
    sites: [{ tool, path: lost.keys }],
    at,
    fix: mended ? dump(line, { flowLevel: 1, lineWidth: -1 }).trimEnd() : undefined,
  };
}

/** The problems of a build that come from a spec having moved under its overrides. */
export function overrideChanges(before: Catalog, after: Build): Change[] {
  const earlier = pairTools(before, after.catalog);
  const members = new Map(after.apis.flatMap(({ builtTools }) => builtTools.map((one) => [one.tool, one])));
  return after.problems.map((problem): Change => {
    const { at, api, message: text } = problem;
    if (problem.drift === "new_origin") return { rule: "origin-added", text, at, api, sites: [] };
    const tools = toolsOf(problem, after, before);
    const [old, now] = [tools[0] && earlier.get(tools[0]), tools[0] && members.get(tools[0])];
    const inShape = problem.shapeKeys && old && now ? shapeChange(problem, old, now) : undefined;
    return inShape ?? { rule: "override-stale", text, at, api, sites: tools.map((tool) => ({ tool })) };
  });
}
