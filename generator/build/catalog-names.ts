import type { Catalog, Tool } from "../../runtime/contract/index.js";
import type { Scope } from "../config/scope.js";
import { type NameRequest, nameTools } from "../model/naming/tool-names.js";
import { isVerb } from "../model/naming/verbs.js";
import { words } from "../model/naming/words.js";
import type { BuiltTool } from "../overrides/links.js";
import type { Problem } from "../support/problems.js";
import { counted, groupBy, sample } from "../support/util.js";
import type { BuiltApi } from "./build-api.js";

/** What stays the same when an operation moves, or a parameter in its path is renamed. */
const identity = (tool: Tool): string => tool.operation_id ?? tool.operation.replace(/\{[^{}]*\}/g, "{}");

/** The locked name of each tool, found by its operation, or by its id where the operation has moved. */
function lockedNames(api: BuiltApi, locked: readonly Tool[]): Map<BuiltTool, string> {
  const chosen = new Set(api.builtTools.map(({ settings }) => settings.values.name));
  const current = new Set(api.builtTools.map(({ tool }) => tool.operation));
  const free = locked.filter((tool) => tool.api === api.api.name && !chosen.has(tool.name));
  const byOperation = groupBy(free, (tool) => tool.operation);
  const moved = groupBy(
    free.filter((tool) => !current.has(tool.operation)),
    identity,
  );
  return new Map(
    api.builtTools.flatMap((built) => {
      const [only, ...others] = byOperation.get(built.tool.operation) ?? moved.get(identity(built.tool)) ?? [];
      return only && others.length === 0 ? [[built, only.name] as const] : [];
    }),
  );
}

/** Names every tool of every API. */
export function giveNames(apis: readonly BuiltApi[], locked: Catalog | undefined): void {
  const requests = new Map<BuiltTool, NameRequest>();
  for (const api of apis) {
    const kept = lockedNames(api, locked?.tools ?? []);
    for (const built of api.builtTools) {
      const { operation, names, moreNames } = built.operation;
      requests.set(built, {
        api: api.api.name,
        apiSlug: api.slug,
        operation,
        candidate: (round) => names[round] ?? moreNames?.()[round - names.length],
        chosen: built.settings.values.name,
        locked: kept.get(built),
      });
    }
  }
  const names = nameTools([...requests.values()]);
  for (const [built, request] of requests) built.tool.name = names.get(request) ?? "";
}

const EMPTY_WORD = /^(root|call|tool|by|id|api|v\d+|\d+)$/;
const OTHER_SCRIPT = /[^\P{L}\p{Script=Latin}]/u;

/** Asks for names where an operation is described in a script that a tool's name cannot hold, and little was left. */
export function unreadableNames({ api, builtTools }: BuiltApi, scope: Scope): Problem[] {
  const isUnreadable = ({ tool, settings }: BuiltTool): boolean => {
    const nouns = words(tool.name.replace(/_[0-9a-f]{6,8}(?=_|$)/g, "")).filter(
      (word) => !isVerb(word) && !EMPTY_WORD.test(word),
    );
    return (
      nouns.length === 0 &&
      settings.values.name === undefined &&
      OTHER_SCRIPT.test(`${tool.operation} ${tool.operation_id}`)
    );
  };
  const tools = builtTools.filter(isUnreadable).map(({ tool }) => tool);
  const [first] = tools;
  if (!first) return [];
  const message =
    `A model cannot tell from the name what ${counted(tools.length, "tool")} of ${api.name} ${tools.length > 1 ? "do" : "does"}: ` +
    `${sample(
      tools.map(({ name, operation }) => `${name} (${operation})`),
      3,
    )}. ` +
    `Name each in the overrides, as in tools: { ${JSON.stringify(first.operation)}: { name: VERB_NOUN } }.`;
  return [scope.at("apis", api.name).problem(message)];
}
