import type { Paging, Tool } from "../../contract/index.js";
import type { Place } from "../../contract/schema/place.js";
import type { Answer } from "../../contract/transport.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { fieldsOf, stepsOf } from "../../util/steps.js";
import { withField } from "../../util/values.js";
import { callerName, callerWord, isPinned } from "../arguments/rules.js";
import { decodeBytes } from "./bytes.js";

/** The caller's arguments with the changes for the next page, not yet coerced. Undefined on the last page. */
export function nextArguments(tool: Tool, input: Place, given: Fields, answer: Answer): Fields | undefined {
  if (tool.paging !== undefined) return byPaging(tool.paging, input, given, answer.data);
  return tool.effect === "read" && answer.next ? byTransport(tool, input, given, answer.next) : undefined;
}

export const isOffset = (name: string): boolean => /offset|skip|^start(_?(at|index))?$/i.test(name);

const isEmpty = (value: unknown) => !value || (Array.isArray(value) && value.length === 0);

function byPaging({ param, next, more }: Paging, input: Place, given: Fields, data: unknown): Fields | undefined {
  if (more !== undefined && isEmpty(readPath(data, stepsOf(more)))) return undefined;
  const path = fieldsOf(param);
  const name = path.at(-1) ?? "";
  const place = input.at(path);
  // Relay's `last` reads backwards, where a cursor for the following items leads nowhere.
  if (name === "after" && own(given, "last") !== undefined) return undefined;
  if (next === undefined) {
    const counted = more === undefined ? undefined : readPath(data, stepsOf(more));
    const count = Array.isArray(counted) ? counted.length : countItems(data);
    if (count === 0 && more === undefined) return undefined;
    const [facet] = place.facets;
    const current = Number(readPath(given, path) ?? facet?.default ?? (isOffset(name) ? 0 : (facet?.minimum ?? 1)));
    return Number.isFinite(current) ? withField(given, path, current + (isOffset(name) ? count : 1)) : undefined;
  }
  let token = readPath(data, stepsOf(next));
  while (Array.isArray(token) && !place.has("array")) token = token.at(-1);
  if (isEmpty(token)) return undefined;
  if (typeof token === "string" && place.isBytes) token = decodeBytes(token);
  // Some replies give the next page's whole address, which holds the value.
  else if (typeof token === "string" && /^(https?:\/)?\/[^?]*\?/.test(token)) {
    token = new URLSearchParams(token.slice(token.indexOf("?"))).get(name) ?? token;
  }
  return withField(given, path, token);
}

/** The length of the reply's list. Of several, the shortest that has items: a row shown twice is better than one lost. */
function countItems(data: unknown): number {
  if (Array.isArray(data)) return data.length;
  const counts = isRecord(data) ? Object.values(data).map(countItems).filter(Boolean) : [];
  return counts.reduce((least, count) => Math.min(least, count), counts[0] ?? 0);
}

function byTransport(tool: Tool, input: Place, given: Fields, changes: NonNullable<Answer["next"]>): Fields {
  let next = given;
  for (const [key, spelled] of Object.entries(changes)) {
    const rule = own(tool.arguments, key);
    const name = callerName(tool.arguments, key);
    if ((rule && (rule.hidden || isPinned(rule))) || !input.fields.has(name)) continue;
    const place = input.child(name);
    const values = [spelled].flat().map((text) => (place.isBytes ? decodeBytes(text) : callerWord(rule, text)));
    // A list that comes back as `a,b` has not changed.
    const current = own(given, name);
    if (Array.isArray(current) && String(current) === String(values)) continue;
    next = withField(next, [name], place.has("array") ? values : values.at(-1));
  }
  return next;
}
