import type { Api, Schema, Tool } from "../../runtime/contract/index.js";
import { reachableNames } from "../../runtime/contract/schema/schema.js";
import type { BuiltTool } from "../overrides/links.js";
import type { ReadApi } from "../readers/reader.js";
import { compareText, defined, groupBy } from "../support/util.js";
import { dropBase64Advice } from "./base64-advice.js";
import { fillImplied } from "./implied.js";

/**
 * Lets the reader finish an API's tools, which it changes in place, and gives the tables that they need.
 * `all` are the tools that may look an owner up in one of them.
 */
export function completeApi(
  read: ReadApi,
  builtTools: readonly BuiltTool[],
  all: readonly BuiltTool[],
): Pick<Api, "protocols" | "schemas"> {
  const owners = groupBy(
    all.flatMap(({ tool }) => tool.resource_policy?.owner ?? []),
    (owner) => owner.tool,
  );
  const drafts = builtTools.map((one) => {
    const { success, paging, resource_policy } = one.tool;
    const lookedUp = (owners.get(one.tool.name) ?? []).map((owner) => owner.path);
    const paths = [success?.path, success?.message, paging?.next, paging?.more, resource_policy?.result, ...lookedUp];
    return { tool: one.tool, operation: one.operation, replyPaths: paths.filter((path) => path !== undefined) };
  });
  const completed = read.complete?.(drafts);
  for (const [index, { tool }] of builtTools.entries()) Object.assign(tool, completed?.tools[index]);

  const tools = builtTools.map(({ tool }) => tool);
  // A lazy table gains entries as it is read, so it is copied by following references and not by its keys.
  const { schemas } = read.api;
  const reached = [...reachableNames(tools.flatMap(schemasOf), schemas)];
  const table = Object.fromEntries(reached.map((name) => [name, schemas[name] ?? {}]));
  fillImplied(tools, table);
  dropBase64Advice(tools, table);
  const used = reachableNames(tools.flatMap(schemasOf), table);
  return {
    ...defined({ protocols: completed?.protocols }),
    schemas: Object.fromEntries([...used].sort(compareText).map((key) => [key, table[key] ?? {}])),
  };
}

function schemasOf({ input, output, arguments: rules }: Tool): Schema[] {
  const pinned = (level: Tool["arguments"]): Schema[] =>
    Object.values(level ?? {}).flatMap((rule) => [...(rule.schema ? [rule.schema] : []), ...pinned(rule.fields)]);
  return [input, ...(output ? [output] : []), ...pinned(rules)];
}
