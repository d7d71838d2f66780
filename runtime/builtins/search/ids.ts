import type { Entry } from "../../core/registry.js";
import type { ResultField } from "./profile.js";

type Terms = (text: string) => readonly string[];

/** A required argument that names something, which a user can seldom be expected to know. */
export interface Need {
  argument: string;
  /** What it names, as a term: `order` for `order_id`. */
  thing: string;
}

/** The ids that a tool takes and gives, as far as its names tell. */
export interface Ids {
  needs: Need[];
  /** How sure it is, up to 1, that the result holds the id of each thing. */
  gives: Map<string, number>;
  /** It finds things by free text. */
  looksUp: boolean;
}

const ID_WORDS = "id uuid guid uri urn arn key number slug sha";
const TEXT_ARGUMENT = /^(q|query|search|keywords?|term|search_?(term|text|query))$/i;
const ASSURANCE = { subject: 1, field: 0.6, related: 0.3 };

export function idsOf(entry: Entry, result: readonly ResultField[], terms: Terms): Ids {
  const { tool, input } = entry;
  const kinds = terms(ID_WORDS);
  const needs = (input.required ?? []).flatMap((argument) => {
    const [kind = "", owner] = terms(argument).toReversed();
    const thing = kinds.includes(kind) ? (owner ?? ownerOf(entry, argument, terms)) : undefined;
    return thing === undefined || input.properties[argument]?.enum ? [] : { argument, thing };
  });

  const gives = new Map<string, number>();
  const give = (thing: string | undefined, assurance: number) => {
    if (thing !== undefined) gives.set(thing, Math.max(assurance, gives.get(thing) ?? 0));
  };
  const subjects = [terms(tool.name).at(-1), terms(withoutParameters(tool.operation)).at(-1)];
  const looksUp = Object.keys(input.properties).some((name) => TEXT_ARGUMENT.test(name));
  let hasIds = false;
  for (const { name, holder, depth } of result) {
    const [kind = "", owner] = terms(name).toReversed();
    if (!kinds.includes(kind)) continue;
    hasIds = true;
    if (owner !== undefined) give(owner, ASSURANCE.related);
    else for (const thing of terms(holder)) give(thing, depth < 2 ? ASSURANCE.field : ASSURANCE.related);
  }
  // A search over several kinds of things has a field for each.
  if (looksUp) for (const { name, depth } of result) if (depth === 0) give(terms(name).at(-1), ASSURANCE.subject);
  if (hasIds || result.length === 0) {
    for (const thing of terms(tool.name)) give(thing, ASSURANCE.field);
    for (const thing of subjects) give(thing, ASSURANCE.subject);
  }
  for (const { thing } of needs) gives.delete(thing);
  return { needs, gives, looksUp };
}

const withoutParameters = (route: string): string => route.replace(/\{[^{}]*\}/g, "");

/** What a bare `id` names: the part of the route before it, or else what the tool is named for. */
function ownerOf({ tool }: Entry, argument: string, terms: Terms): string | undefined {
  const at = tool.operation.indexOf(`{${argument}}`);
  if (at !== -1) return terms(withoutParameters(tool.operation.slice(0, at))).at(-1);
  if (!/^ids?$/i.test(argument)) return undefined;
  const words = terms(tool.name);
  return words[1] ?? words[0];
}
