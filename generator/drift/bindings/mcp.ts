import type { McpBinding } from "../../../runtime/contract/bindings/mcp.js";
import { own } from "../../../runtime/util/json.js";
import { sentArguments } from "../arguments.js";
import { about, type Change, wireChange } from "../change.js";
import { compareKeys } from "../keys.js";
import type { BoundPair } from "./index.js";

function destinationOf({ arguments: layout }: McpBinding, argument: string): string {
  if (layout?.argument === argument) return "all arguments";
  if (layout?.extra?.argument === argument) return "further arguments";
  return `argument ${own(layout?.renamed, argument) ?? argument}`;
}

/** An argument that came or went has a finding of its own, so only the others are followed. */
export function compareMcp([before, after]: BoundPair<McpBinding>): Change[] {
  const sent = sentArguments(after.tool);
  const moves = [...sentArguments(before.tool)].flatMap(([name, old]) => {
    const now = sent.get(name);
    if (now === undefined) return [];
    return wireChange(`The place of "${name}"`, destinationOf(before.binding, old), destinationOf(after.binding, now));
  });
  const launches = compareKeys(before.api.protocols?.mcp ?? {}, after.api.protocols?.mcp ?? {}, {
    ruleFor: () => "guard-changed",
    name: (key) => `"${key}" of ${after.api.name}`,
  });
  return [
    ...about(after.tool, [...wireChange("The server's tool", before.binding.tool, after.binding.tool), ...moves]),
    ...launches.map((change) => ({ ...change, api: after.api.name, sites: [] })),
  ];
}
