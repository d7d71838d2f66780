import type { Schema } from "../../../runtime/contract/index.js";
import { effectOfVerb, isPlainVerb } from "../naming/verbs.js";
import { words } from "../naming/words.js";
import { type Sign, strictest } from "./evidence.js";
import { foreignSign, ifChange, nameSign, verbSign } from "./names.js";

const SELECTS_ACTION =
  /^(_?method|action|act|do|op|operation|cmd|command|task|verb|func(tion)?|fn|(x-)?(http[-_]?)?method([-_]?override)?|acci[oó]n|acao|aktion|azione)$/i;
/** These more often describe or filter, so they count only where their values offer a read beside the change. */
const MAY_SELECT_ACTION = /^(mode|(action|operation|op|request|command)[-_]?(type|name))$/i;
const FILTERS = /^\W*(filter|limit|only\b(?!.{0,40}\b(may|can|must)\b))|\bfilter(s|ed|ing)? (by|on)\b|\bto filter\b/i;
const LISTED_IN_PROSE = /\b(?:one of|either|(?:values|options|actions)(?: are|:))([^.]{1,200})/i;

const valueSign = (value: string): Sign | undefined => nameSign(words(value)) ?? foreignSign(value);

function changeSign(parameter: string, value: string): Sign | undefined {
  const sign = ifChange(valueSign(value));
  return sign && { source: "parameter", text: `${parameter}=${value}`, effect: sign.effect };
}

/** What the value of a parameter such as `action` says that a call changes. */
export const actionSign = (parameter: string, value: string | undefined): Sign | undefined =>
  value !== undefined && SELECTS_ACTION.test(parameter) ? changeSign(parameter, value) : undefined;

/** The values that a parameter's schemas name or, where they have no enum, that its description lists. */
function valuesOf(facets: readonly Schema[]): string[] {
  const stated = facets.flatMap((facet) => [...(facet.enum ?? []), facet.const, facet.default]);
  const isClosed = facets.some((facet) => facet.enum || facet.items || facet.const !== undefined);
  const listed = isClosed ? [] : facets.map(({ description = "" }) => LISTED_IN_PROSE.exec(description)?.[1] ?? "");
  const told = listed
    .flatMap((list) => list.match(/[\w.-]+/g) ?? [])
    .filter((word) => isPlainVerb(words(word)[0] ?? ""));
  return [...stated, ...told].filter((value) => typeof value === "string");
}

/** A switch such as `delete` or `delete_after_read`. `remove_duplicates` only shapes the reply. */
function switchSign(name: string, facets: () => readonly Schema[]): Sign | undefined {
  const verb = /^([a-z]+?)(?:$|[-_]?(?:after|on[-_A-Z]|After|On[A-Z]))/.exec(name)?.[1] ?? "";
  const destroys = isPlainVerb(verb) && effectOfVerb(verb) === "destructive" && verb !== "truncate";
  return destroys && facets().some(({ type }) => type === "boolean") ? verbSign("parameter", verb) : undefined;
}

/** A parameter that chooses the action gives a call the strictest effect among its values. `facets` are its schemas. */
export function parameterSign(name: string, facets: () => readonly Schema[]): Sign | undefined {
  const isSure = SELECTS_ACTION.test(name);
  if (!isSure && !MAY_SELECT_ACTION.test(name)) return switchSign(name, facets);
  // An audit log's `action` only chooses which records come back.
  if (facets().some(({ description = "" }) => FILTERS.test(description))) return undefined;
  const values = valuesOf(facets());
  if (!isSure && !values.some((value) => valueSign(value)?.effect === "read")) return undefined;
  return strictest(values.map((value) => changeSign(name, value)));
}
