import { Stop } from "../../contract/result.js";
import { reachableNames } from "../../contract/schema/schema.js";
import type { Call } from "../../core/pipeline/call.js";
import { findTool } from "../../core/pipeline/find.js";
import { permit } from "../../core/pipeline/permissions.js";
import { declarationOfType, declarationsOf, resultSchemaOf } from "./types/declarations.js";

const MAX_TOOLS = 10;

/** What `describe_tool` gives in script mode. Undefined where `path` is an argument's, which it opens as in any mode. */
export function describe(call: Call, names: string, path: string | undefined): string | undefined {
  const wanted = [...new Set(names.replaceAll("tools.", "").match(/[^\s,"'[\]]+/g) ?? [names])];
  if (wanted.length > MAX_TOOLS) throw new Stop("invalid_arguments", `Name at most ${MAX_TOOLS} tools at once.`);
  const entries = wanted.map((name) => findTool(call, name));
  for (const entry of entries) permit(call.services, entry, call.context);
  if (!path) return declarationsOf(entries);
  const owner = entries.find((entry) =>
    reachableNames([entry.input, resultSchemaOf(entry)], entry.api.schemas).has(path),
  );
  return owner && declarationOfType(path, owner.api.schemas);
}
