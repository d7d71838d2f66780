import { callerName, callerPath, callerWord, isPinned } from "../../contract/argument-rules.js";
import type { Api, Paging, Schema, Tool } from "../../contract/index.js";
import { isOffset, onlyTellsOfMore } from "../../contract/paging.js";
import { decodeBytes } from "../../contract/schema/decode-bytes.js";
import { type Place, placeOf } from "../../contract/schema/place.js";
import type { Answer } from "../../contract/transport.js";
import { checkerFor } from "../../contract/validation/checker.js";
import { takeArguments } from "../../contract/validation/intake.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { fieldsOf, stepsOf } from "../../util/steps.js";
import { canonical, toJson, withField } from "../../util/values.js";
import { withoutNumerals, withSpelling } from "../arguments/spelling.js";

const NO_WAY = "There is a next page, but no argument of this tool leads to it.";

/** `next_page`, or the error that says why it is missing. Nothing on the last page. */
export function nextPage(
  { tool, api, input }: { tool: Tool; api: Api; input: Schema },
  given: Fields,
  answer: Answer,
): { next_page?: Fields; error?: string } {
  const { paging } = tool;
  const { data, next: byLink } = answer;
  if (byLink === null || (paging === undefined && (tool.effect !== "read" || !byLink))) return {};
  // A link outranks a count, whose list may not be where the spec says.
  const more = byLink && paging?.next === undefined ? undefined : paging?.more;
  if (more !== undefined && isEmpty(readPath(data, stepsOf(more)))) return {};
  if (!byLink && paging && onlyTellsOfMore(paging)) return isWhole(paging, data) ? {} : { error: NO_WAY };
  const place = placeOf(input, api.schemas);
  const changed = byLink ? byTransport(tool, place, given, byLink) : paging && byPaging(paging, place, given, data);
  if (changed === undefined) return {};
  const taken = takeArguments(changed);
  const spelled = withSpelling(place, checkerFor(api.schemas).check(input, taken).value, taken);
  const next = toJson(withoutNumerals(spelled as Fields, String));
  if (canonical(next) !== canonical(toJson(given))) return { next_page: next };
  return byLink ? { error: NO_WAY } : {};
}

const isEmpty = (value: unknown) => !value || (Array.isArray(value) && value.length === 0);

function byPaging(paging: Paging, input: Place, given: Fields, data: unknown): Fields | undefined {
  const { param, next } = paging;
  if (param === undefined) return undefined;
  const path = fieldsOf(param);
  const name = path.at(-1) ?? "";
  const place = input.at(path);
  // Relay's `last` reads backwards, where a cursor for the following items leads nowhere.
  if (name === "after" && own(given, "last") !== undefined) return undefined;
  if (next === undefined) return countUp(paging, path, input, given, data);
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

const countAt = (value: unknown, path: string | undefined): number | undefined => {
  const found = path === undefined ? undefined : readPath(value, stepsOf(path));
  return /^\d{1,15}$/.test(String(found)) ? Number(found) : undefined;
};

/** Whether the totals show that the first page is the only one. */
function isWhole({ more = "", total, pages }: Paging, data: unknown): boolean {
  const list = readPath(data, stepsOf(more));
  if (!Array.isArray(list) || (total ?? pages) === undefined) return false;
  return (countAt(data, total) ?? 0) <= list.length && (countAt(data, pages) ?? 1) <= 1;
}

/** The next offset or page number. Where the totals leave a doubt there is a next page: an empty one loses nothing. */
function countUp(paging: Paging, path: string[], input: Place, given: Fields, data: unknown): Fields | undefined {
  const counted = paging.more === undefined ? undefined : readPath(data, stepsOf(paging.more));
  const count = Array.isArray(counted) ? counted.length : countItems(data);
  if (count === 0 && paging.more === undefined) return undefined;
  const byOffset = isOffset(path.at(-1) ?? "");
  const [facet] = input.at(path).facets;
  const first = Number(facet?.default ?? (byOffset ? 0 : (facet?.minimum ?? 1)));
  const current = Number(readPath(given, path) ?? countAt(data, paging.current) ?? first);
  if (!Number.isFinite(current)) return undefined;
  const next = withField(given, path, current + (byOffset ? count : 1));
  // A total below this page's own count was not worked out. A flag in `more` has already said that there is more.
  const stated = counted === true ? undefined : countAt(data, paging.total);
  const total = stated !== undefined && stated >= count ? stated : Infinity;
  if (byOffset) return current - first + count >= total ? undefined : next;

  const earlier = current - (facet?.default === 0 || current === 0 ? 0 : 1);
  if (counted !== true && earlier + 1 >= (countAt(data, paging.pages) || Infinity)) return undefined;
  const { size_param } = paging;
  const asked = countAt(given, size_param) ?? (size_param && input.at(fieldsOf(size_param)).facets[0]?.default);
  const size = countAt(data, paging.size) ?? Number(asked || Number.NaN);
  if ((earlier + 1) * count >= total || earlier * size + count === total) return undefined;
  // The upstream chose the size. Asking for the same lets a later call tell a short last page from a full one.
  const isSizeNeeded = earlier === 0 && total < Infinity && size !== count && (size > 0 || total % count !== 0);
  return size_param && isSizeNeeded ? withField(next, fieldsOf(size_param), count) : next;
}

/** The length of the reply's list. Of several, the shortest that has items: a row shown twice is better than one lost. */
export function countItems(data: unknown): number {
  if (Array.isArray(data)) return data.length;
  const counts = isRecord(data) ? Object.values(data).map(countItems).filter(Boolean) : [];
  return counts.reduce((least, count) => Math.min(least, count), counts[0] ?? 0);
}

function byTransport(tool: Tool, input: Place, given: Fields, changes: NonNullable<Answer["next"]>): Fields {
  let next = given;
  const dropped: string[] = [];
  for (const [key, spelled] of Object.entries(changes)) {
    const rule = own(tool.arguments, key);
    const name = callerName(tool.arguments, key);
    if (isRecord(spelled)) {
      for (const [member, text] of Object.entries(spelled)) {
        const path = callerPath([key, member], tool);
        if (path !== undefined) next = withField(next, fieldsOf(path), callerWord(own(rule?.fields, member), text));
      }
      continue;
    }
    if ((rule && (rule.hidden || isPinned(rule))) || !input.fields.has(name)) continue;
    if (spelled === null) {
      dropped.push(name);
      continue;
    }
    const place = input.child(name);
    const values = [spelled].flat().map((text) => (place.isBytes ? decodeBytes(text) : callerWord(rule, text)));
    // A list that comes back as `a,b` has not changed.
    const current = own(given, name);
    if (Array.isArray(current) && String(current) === String(values)) continue;
    next = withField(next, [name], place.has("array") ? values : values.at(-1));
  }
  // Dropping the old position with no new one would start again from the first page.
  return next === given ? given : Object.fromEntries(Object.entries(next).filter(([name]) => !dropped.includes(name)));
}
