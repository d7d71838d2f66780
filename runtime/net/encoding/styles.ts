import type { Encoding } from "../../contract/bindings/http.js";
import { Refusal } from "../../contract/transport.js";
import { hasMembers, isRecord } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { essenceOf, isJsonType } from "../headers.js";
import type { Pair } from "../query.js";

/** Makes text safe for its place in the request. */
export type Escape = (text: string) => string;

export function refuse(message: string): never {
  throw new Refusal("invalid_arguments", message);
}

/** Runs `build`, and lays any refusal at this argument's door. */
export function forArgument<T>(argument: string | undefined, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!(error instanceof Refusal) || error.code !== "invalid_arguments" || error.argument) throw error;
    throw new Refusal(error.code, error.message, argument);
  }
}

/** Half a surrogate pair has no UTF-8 form, and would be sent as another character. */
export const verbatim: Escape = (text) =>
  /\p{Surrogate}/u.test(text) ? refuse("holds half of a Unicode surrogate pair. Send whole characters.") : text;

export const percentEncode: Escape = (text) => encodeURIComponent(verbatim(text));

/** For `allow_reserved`: escapes that are already there stay, and so do the given reserved characters. */
export function percentEncodeExcept(reserved: string): Escape {
  const unsafe = new RegExp(`%(?![\\dA-Fa-f]{2})|[^%${reserved}]+`, "g");
  return (text) => text.replace(unsafe, percentEncode);
}

/** Without `&`, `;`, `=`, `+` and `#`, which would end the value or change it. */
const keepReservedInQuery = percentEncodeExcept(":/?@$,");

/** Styles say nothing of values nested deeper than they reach, so those are written as JSON. */
export function textOf(value: unknown): string {
  if (value === null) return "";
  return hasMembers(value) ? stringifyJson(value) : String(value);
}

export function contentOf(value: unknown, mediaType: string): string {
  return isJsonType(essenceOf(mediaType)) ? stringifyJson(value) : textOf(value);
}

const membersOf = (value: Record<string, unknown>): [string, unknown][] =>
  Object.entries(value).filter(([, member]) => member !== undefined && member !== null);

/** A list's items, an object's keys and values in turn, or the one value. */
export function itemsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.map(textOf);
  return isRecord(value) ? membersOf(value).flat().map(textOf) : [textOf(value)];
}

/** The `simple`, `label` and `matrix` styles, for paths and headers. */
export function expand(name: string, value: unknown, encoding: Encoding, safe: Escape): string {
  const { style, explode, content_type } = encoding;
  if (content_type) return safe(contentOf(value, content_type));
  const keyed = explode && isRecord(value);
  const items = keyed
    ? membersOf(value).map(([key, member]) => `${safe(key)}=${safe(textOf(member))}`)
    : itemsOf(value).map(safe);
  if (style === "label") return `.${items.join(explode ? "." : ",")}`;
  if (style !== "matrix") return items.join(style && DELIMITERS[style] ? safe(DELIMITERS[style]) : ",");
  const lead = keyed ? ";" : `;${safe(name)}=`;
  return lead + items.join(explode ? lead : ",");
}

export const DELIMITERS: Partial<Record<NonNullable<Encoding["style"]>, string>> = {
  spaceDelimited: " ",
  pipeDelimited: "|",
  tabDelimited: "\t",
};

export interface Place {
  safe: Escape;
  /** Called with each name that comes from a value rather than from the spec. Throws if it is taken. */
  claim(key: string): void;
  /** In a body, null and an empty list mean "clear this", which is written as an empty value. */
  body?: true;
}

/** The styles that give named values: for queries, cookies and forms. */
export function pairsOf(name: string, value: unknown, encoding: Encoding, place: Place): Pair[] {
  const { style = "form", content_type } = encoding;
  const { safe } = place;
  const safeValue = encoding.allow_reserved && safe === percentEncode ? keepReservedInQuery : safe;
  const pair = (key: string, item: unknown): Pair => [safe(key), safeValue(textOf(item))];

  if (value === null && !place.body) return [];
  if (content_type) return [pair(name, contentOf(value, content_type))];
  if (style === "deepObject") return leavesOf(name, value, place, []).map(([key, leaf]) => pair(key, leaf));
  if (!hasMembers(value)) return [pair(name, value)];

  if (encoding.explode ?? (style === "form" || style === "cookie")) {
    if (!isRecord(value)) return itemsOf(value).map((item) => pair(name, item));
    return membersOf(value).flatMap(([key, member]) => {
      place.claim(key);
      return (Array.isArray(member) ? member : [member]).map((item) => pair(key, item));
    });
  }
  const items = itemsOf(value);
  const delimiter = DELIMITERS[style];
  // These delimiters are themselves escaped, so one inside an item could not be told from one between two.
  if (delimiter && items.some((item) => item.includes(delimiter))) {
    refuse(`has an item that holds ${JSON.stringify(delimiter)}, which this API reads as the end of an item.`);
  }
  return [[safe(name), items.map(safeValue).join(delimiter ? safe(delimiter) : ",")]];
}

/** `items[0][price]`. An empty object gives nothing: as an empty value it would clear every key that is there. */
function leavesOf(name: string, value: unknown, place: Place, leaves: [string, unknown][]): [string, unknown][] {
  if (value === null || (Array.isArray(value) && value.length === 0)) {
    if (place.body) leaves.push([name, ""]);
  } else if (hasMembers(value)) {
    for (const [key, member] of Object.entries(value)) {
      if (key === "" || /[[\]]/.test(key)) {
        refuse(`has the key ${JSON.stringify(key)}. Keys here cannot be empty or hold square brackets.`);
      }
      leavesOf(`${name}[${key}]`, member, place, leaves);
    }
  } else if (value !== undefined) leaves.push([name, value]);
  return leaves;
}

/** Servers variously ignore case, read `a[b]` as part of `a`, and read `a.b` as `a_b`. */
const foldName = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/[. ]/g, "_")
    .replace(/^\[+/, "")
    .replace(/[[\]\0].*/s, "");

/** A `claim` that keeps a value's keys from posing as any of these names, or from changing the method. */
export function reserving(names: Iterable<string>): Place["claim"] {
  const taken = new Set(["_method", ...names].map(foldName));
  return (key) => {
    if (taken.has(foldName(key))) refuse(`cannot have the key ${JSON.stringify(key)}, which names something else.`);
  };
}
