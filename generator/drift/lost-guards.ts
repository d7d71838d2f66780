import type { Catalog, Tool } from "../../runtime/contract/index.js";
import { NO_SETTINGS, withoutBlanks } from "../../runtime/contract/sources.js";
import { type Fields, own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import { stricter } from "../model/effects/evidence.js";
import type { Problem } from "../support/problems.js";
import { counted, isEmpty } from "../support/util.js";
import { compareGuards, comparePolicies, isLoosening } from "./guards.js";
import { pairTools } from "./pairing.js";

const MOST_SHOWN = 3;

/**
 * Stops a run whose overrides have vanished, for the whole project or for one API, and taken guards with them. That is
 * more often a renamed file or a bad merge than a decision.
 */
export function lostGuards(locked: Catalog, { catalog, apis, overrides, overridesFile }: Build): Problem[] {
  const digest = Object.values(locked.sources?.files ?? {})[0];
  if (digest === NO_SETTINGS) return [];
  const written = withoutBlanks(overrides);
  const isBlank = isEmpty(written);
  const earlier = pairTools(locked, catalog);
  const lostBy = (tool: Tool): string[] => {
    const [old] = earlier.get(tool) ?? [];
    // It may have been left out by `include` or `exclude`.
    if (!old)
      return isBlank && digest !== undefined && locked.apis.some(({ name }) => name === tool.api)
        ? ["It was not a tool."]
        : [];
    const isWeaker = old.evidence?.override !== undefined && stricter(old.effect, tool.effect) !== tool.effect;
    const changes = compareGuards(old, tool, [locked.policy, catalog.policy]).filter(isLoosening);
    return [...(isWeaker ? [`It was ${old.effect}.`] : []), ...changes.map(({ text }) => text)];
  };
  const ofTools = apis
    .filter(({ api }) => own(written.apis as Fields | undefined, api.name) === undefined)
    // A declared tool's guards are in its own file.
    .flatMap(({ builtTools }) =>
      builtTools.filter(({ operation }) => (isBlank && digest !== undefined) || !operation.settings),
    )
    .flatMap(({ tool }) => lostBy(tool).map((text) => `${tool.name}: ${text}`));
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
