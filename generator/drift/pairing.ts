import type { Api, Catalog, Tool } from "../../runtime/contract/index.js";
import { groupBy } from "../support/util.js";

/** A tool, with its API. */
export type Member = [tool: Tool, api: Api];

export function membersOf({ apis, tools }: Catalog): Member[] {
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
