import type { Schema } from "../../../runtime/contract/index.js";
import { words } from "../naming/words.js";
import { type Sign, strictest } from "./evidence.js";
import { foreignSign, ifChange, nameSign } from "./names.js";

const SELECTS_ACTION =
  /^(_?method|action|act|do|op|operation|cmd|command|task|verb|function|x-(http-)?method(-override)?)$/i;
const FILTERS = /^\W*(filter|only|limit)|\bfilter(s|ed|ing)? (by|on)\b|\bto filter\b/i;

/** What the value of a parameter such as `action` says that a call changes. */
export function actionSign(parameter: string, value: unknown): Sign | undefined {
  if (!SELECTS_ACTION.test(parameter) || typeof value !== "string") return undefined;
  const sign = ifChange(nameSign(words(value)) ?? foreignSign(value));
  return sign && { source: "parameter", text: `${parameter}=${value}`, effect: sign.effect };
}

/** A parameter that chooses the action gives a call the strictest effect among its values. `facets` are its schemas. */
export function parameterSign(name: string, facets: () => readonly Schema[]): Sign | undefined {
  if (!SELECTS_ACTION.test(name)) return undefined;
  // An audit log's `action` only chooses which records come back.
  if (facets().some(({ description = "" }) => FILTERS.test(description))) return undefined;
  const values = facets().flatMap((facet) => [...(facet.enum ?? []), facet.default]);
  return strictest(values.map((value) => actionSign(name, value)));
}
