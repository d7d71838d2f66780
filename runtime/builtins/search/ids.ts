import type { Entry } from "../../core/registry.js";
import type { ResultField } from "./profile.js";
import { type Terms, termsOf } from "./terms.js";
import { OWN_ACCOUNT } from "./traits.js";

/** A required argument that names something, which a user can seldom be expected to know. */
export interface Need {
  argument: string;
  /** The terms for what it names: `gift` and `card` for `gift_card_id`. */
  name: readonly string[];
  /** The last of those. */
  thing: string;
  /** What kind of id it is, as a term: `id` or `number`. */
  kind: string;
  /** The terms of the route to the thing's collection. Empty where no route says. */
  route: readonly string[];
}

/** The ids that a tool takes and gives, as far as its names tell. */
export interface Ids {
  needs: Need[];
  /** The things that its result is about, each with its whole name. Those that it only mentions are not among them. */
  gives: Map<string, readonly string[]>;
  /** The kinds of id in its result. Undefined where the spec does not say. */
  kinds?: ReadonlySet<string>;
  /** The terms of its route. */
  route: readonly string[];
  /** It finds things by free text. */
  looksUp: boolean;
}

const ID_KINDS = new Set(termsOf("id uuid guid gid sid uri urn arn key number slug sha"));
/** These pick some of a collection, and name no other. */
const SELECTIONS = new Set(
  termsOf("api search find list all popular top rated latest recent trending upcoming active current discover"),
);
const TEXT_ARGUMENT = /^(q|query|search|keywords?|term|search_?(term|text|query))$/i;

export function idsOf(entry: Entry, result: readonly ResultField[], terms: Terms): Ids {
  const { tool, input } = entry;
  const needs = (input.required ?? []).flatMap((argument) => needOf(entry, argument, terms) ?? []);
  const parts = partsOf(tool.operation, terms);
  const looksUp = Object.keys(input.properties).some((name) => TEXT_ARGUMENT.test(name));

  const subjects: (readonly string[])[] = [parts.at(-1) ?? [], objectOf(tool.name, terms)];
  if (OWN_ACCOUNT.test(tool.operation)) subjects.push(terms("user"));
  // A search over several kinds of things has a field for each.
  if (looksUp && /^(?:\w+ .*\/|Query\.)search$/.test(tool.operation) && parts.length === 0)
    for (const { name, depth } of result) if (depth === 0) subjects.push(terms(name));
  const gives = new Map<string, readonly string[]>();
  for (const subject of subjects.toReversed()) {
    const thing = subject.at(-1);
    if (thing !== undefined && !needs.some((need) => need.thing === thing)) gives.set(thing, subject);
  }
  const kinds = result.map(({ name }) => terms(name).at(-1) ?? "").filter((kind) => ID_KINDS.has(kind));
  return { needs, gives, kinds: result.length > 0 ? new Set(kinds) : undefined, route: parts.flat(), looksUp };
}

function needOf({ tool, input }: Entry, argument: string, terms: Terms): Need | undefined {
  const kind = terms(argument).at(-1) ?? "";
  if (!ID_KINDS.has(kind) || input.properties[argument]?.enum) return undefined;
  let name = terms(argument).slice(0, -1);
  let route: string[] = [];
  const at = tool.operation.indexOf(`{${argument}}`);
  // In `DELETE /tracks?ids=…` the route names the things too.
  const parts = partsOf(at !== -1 ? tool.operation.slice(0, at) : argument === "ids" ? tool.operation : "", terms);
  const collection = parts.at(-1);
  if (collection && (name.length === 0 || name.at(-1) === collection.at(-1))) {
    [name, route] = [collection, parts.flat()];
  } else if (name.length === 0 && kind === "id") {
    // In `add_issue_label(id, label_id)` the bare id is the issue's.
    const others = (input.required ?? []).flatMap((other) => terms(other));
    name = objectOf(tool.name, terms).filter((term) => !others.includes(term));
  }
  const thing = name.at(-1);
  return thing === undefined ? undefined : { argument, name, thing, kind, route };
}

/** The terms of each part of a route that names a collection. */
const partsOf = (route: string, terms: Terms): string[][] =>
  route
    .split("/")
    .slice(1)
    .map((part) => terms(part.replace(/\{[^{}]*\}|\.json$|#.*|^v\d+$/g, "")).filter((term) => !SELECTIONS.has(term)))
    .filter((part) => part.length > 0);

/** What a tool is named for: tags, for `list_tags_for_task`. */
const objectOf = (name: string, terms: Terms): string[] =>
  terms(name.replace(/^[a-z]+_|_(?:for|of|by|in|from|to)_.*/g, "")).filter((term) => !SELECTIONS.has(term));
