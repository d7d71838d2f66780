import type { Catalog, Policy, Tool } from "../../runtime/contract/index.js";
import { NO_SETTINGS, withoutBlanks } from "../../runtime/contract/sources.js";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import { stricter } from "../model/effects/evidence.js";
import type { Problem } from "../support/problems.js";
import { record } from "../support/source/raw.js";
import { counted, isEmpty } from "../support/util.js";
import { compareGuards, comparePolicies, isLoosening } from "./guards.js";
import { pairTools } from "./pairing.js";

const MOST_SHOWN = 3;

function lostByTool(old: Tool, tool: Tool, policies: readonly [Policy, Policy]): string[] {
  const isWeaker = old.evidence?.override !== undefined && stricter(old.effect, tool.effect) !== tool.effect;
  const changes = compareGuards(old, tool, policies).filter(isLoosening);
  return [...(isWeaker ? [`It was ${old.effect}.`] : []), ...changes.map(({ text }) => text)];
}

/**
 * Stops a run whose overrides have vanished, for the whole project or for one API, and taken guards with them. That is
 * more often a renamed file or a bad merge than a decision.
 */
export function lostGuards(locked: Catalog, { catalog, apis, overrides, overridesFile }: Build): Problem[] {
  // Undefined for a lock of format 1, which does not say whether there were overrides.
  const [digest] = Object.values(locked.sources?.files ?? {});
  if (digest === NO_SETTINGS) return [];
  const written = withoutBlanks(overrides);
  const isBlank = isEmpty(written);
  const isFileLost = isBlank && digest !== undefined;
  const earlier = pairTools(locked, catalog);

  const ofTools = apis
    .filter(({ api }) => !own(record(written.apis), api.name) && locked.apis.some(({ name }) => name === api.name))
    .flatMap(({ builtTools }) => builtTools)
    // A declared tool may have lost a guard by an edit of its own file.
    .filter(({ operation }) => isFileLost || !operation.settings)
    .flatMap(({ tool }) => {
      const [old] = earlier.get(tool) ?? [];
      const excluded = isFileLost ? ["It was not a tool."] : [];
      const lost = old ? lostByTool(old, tool, [locked.policy, catalog.policy]) : excluded;
      return lost.map((text) => `${tool.name}: ${text}`);
    });
  const isPolicyLost = isBlank || (locked.policy.roles && !catalog.policy.roles);
  const ofPolicy = isPolicyLost ? comparePolicies(locked.policy, catalog.policy).filter(isLoosening) : [];
  const lost = [...ofPolicy.map(({ text }) => text), ...ofTools];
  if (lost.length === 0) return [];

  const cause = isBlank ? "These overrides are missing or empty" : "A part of these overrides is gone";
  const more = lost.length > MOST_SHOWN ? ` (and ${lost.length - MOST_SHOWN} more)` : "";
  const message =
    `${cause}, and the last output would lose ${counted(lost.length, "guard")}. ${lost.slice(0, MOST_SHOWN).join(" ")}${more} ` +
    "Restore the overrides, or give --accept-lost-guards if this is meant.";
  return [{ at: { file: overridesFile }, message }];
}
