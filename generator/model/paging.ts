import type { HttpBinding } from "../../runtime/contract/bindings/http.js";
import type { ObjectSchema, Paging, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { isOffset, isPositionKey } from "../../runtime/contract/paging.js";
import { type Place, placeOf } from "../../runtime/contract/schema/place.js";
import { facetsOf } from "../../runtime/contract/schema/schema.js";
import { formatPath } from "../../runtime/util/path.js";
import { defined, memoised } from "../support/util.js";

const TOKEN_ARGUMENT = /^(?:next)?(?:page|pagination|continuation|start)?(token|cursor|marker|offset|continue)$/;
/** Objects that replies keep their paging fields in. */
const ENVELOPE = /^(?:response)?(?:meta|metadata|pagination|paging|pageinfo|nextpage)$/;

const fold = memoised((name: string): string => name.toLowerCase().replace(/[^a-z]/g, ""));

export const isPageToken = (name: string): boolean => /(page|pagination|continuation)token$/.test(fold(name));

function fieldsOf(schema: Schema | undefined, table: SchemaTable): Map<string, Schema> {
  return new Map(schema ? facetsOf(schema, table).flatMap((facet) => Object.entries(facet.properties ?? {})) : []);
}

/** Recognises a read that pages by a token or by its last item's id, from the names of its arguments and reply. */
export function inferPaging(input: ObjectSchema, output: Schema | undefined, table: SchemaTable): Paging | undefined {
  const names = Object.keys(input.properties);
  const tokens = names.filter((name) => TOKEN_ARGUMENT.test(fold(name)) && name !== "token");
  const after = names.find((name) => name === "starting_after" || name === "after");
  if (tokens.length === 0 && !after) return undefined;

  const top = fieldsOf(output, table);
  const more = [...top.keys()].find((name) => fold(name) === "hasmore");
  const paths = [...top].flatMap(([name, schema]) => [
    [name],
    ...(ENVELOPE.test(fold(name)) ? [...fieldsOf(schema, table).keys()].map((inner) => [name, inner]) : []),
  ]);
  const paging = (param: string, next: string): Paging => ({ param, next, ...(more && { more }) });

  for (const param of tokens) {
    const [, kind] = TOKEN_ARGUMENT.exec(fold(param)) ?? [];
    // A field that is just `cursor` or `offset` may be this page's own.
    const isNext = new RegExp(`(?:next(?:page)?|continuation)${kind}$${kind === "continue" ? "|continue$" : ""}`);
    const next = paths.find((path) => isNext.test(path.map(fold).join("")));
    if (next) return paging(param, formatPath(next));
  }
  if (!after || !more) return undefined;
  if (top.has("last_id")) return paging(after, "last_id");
  const item = facetsOf(top.get("data") ?? {}, table).find((facet) => facet.items)?.items;
  return after === "starting_after" && fieldsOf(item, table).has("id") ? paging(after, "data[].id") : undefined;
}

const LINK_HOLDER = /^(?:links|pages|page)$/;
const ABOUT_PAGES = /next|previous|page|total|count/;
const LINK_NAME = /^(?:odata)?next(?:page)?(?:link|url|uri|href)$/;

/** The reply's own fields, and those of the objects that it keeps its paging in. */
function pagingFields(reply: Place, above: readonly string[] = []): { path: string[]; name: string; place: Place }[] {
  return [...reply.fields].flatMap((key) => {
    const name = fold(key);
    const isHolder = above.length < 2 && (ENVELOPE.test(name) || LINK_HOLDER.test(name));
    // Most fields are about something else, and a place is not free to make.
    if (!isHolder && !ABOUT_PAGES.test(name)) return [];
    const field = { path: [...above, key], name, place: reply.child(key) };
    return isHolder ? [field, ...pagingFields(field.place, field.path)] : [field];
  });
}

const listsIn = (reply: Place): string[] => [...reply.fields].filter((name) => reply.child(name).has("array"));

/** The path of the next page's link, by the names of OData, Azure, Django, JSON:API and HAL. */
export function linkPath(reply: Place): string | undefined {
  const fields = pagingFields(reply);
  const link = fields.find(({ path, name, place }) => {
    if (LINK_NAME.test(name)) return true;
    if (name !== "next" && name !== "nextpage") return false;
    const isUrl = place.facets.some(({ format = "" }) => /^ur[il]/.test(format)) || place.fields.has("href");
    const isAmongLinks = path.some((step) => fold(step) === "links");
    return isUrl || isAmongLinks || (place.has("string") && fields.some((other) => other.name === "previous"));
  });
  return link && formatPath(link.path);
}

const PAGE_NUMBER = /^(?:current)?page(?:number|num|no|index)?$/;
const PAGE_SIZE = /^(?:(?:items|results)?perpage|pagesize|pagelen|size|limit|maxresults)$/;
const TOTAL = /^(?:odatacount|total(?:count|items|results|records|elements|entries|size|rows)?)$/;
const PAGE_COUNT = /^(?:totalpages?|(?:num|numberof)?pages|pagecount|lastpage)$/;

/** What a reply says of its totals, for an argument that counts up. */
export function totalsOf(param: string, input: ObjectSchema, reply: Place): Omit<Paging, "param"> {
  const numbers = pagingFields(reply).filter(({ place }) => place.has("integer") || place.has("number"));
  const pathOf = (pattern: RegExp): string | undefined => {
    const field = numbers.find(({ name }) => pattern.test(name));
    return field && formatPath(field.path);
  };
  const total = pathOf(TOTAL);
  if (isOffset(param)) return defined({ total });
  const pages = pathOf(PAGE_COUNT);
  if (total === undefined && pages === undefined) return {};
  const size_param = Object.keys(input.properties).find((name) => PAGE_SIZE.test(fold(name)));
  const sizes = pages === undefined && { total, size: pathOf(/^(?:(?:items)?perpage|pagesize|pagelen)$/), size_param };
  return defined({ pages, current: pathOf(PAGE_NUMBER), ...sizes });
}

/** An offset or a page number beside a total. A wrong guess at the first page's number would skip a page. */
function byTotals(input: ObjectSchema, reply: Place, table: SchemaTable): Paging | undefined {
  const request = placeOf(input, table);
  const param = [...request.fields].find(
    (name) =>
      (/^(?:page)?(?:offset|skip|startat)$/.test(fold(name)) || PAGE_NUMBER.test(fold(name))) &&
      (request.child(name).has("integer") || request.child(name).has("number")),
  );
  if (param === undefined) return undefined;
  const [list, ...others] = listsIn(reply);
  if (list === undefined || others.length > 0) return undefined;
  const totals = totalsOf(param, input, reply);
  const [facet] = request.child(param).facets;
  const knowsFirst = isOffset(param) || totals.current || facet?.default !== undefined || facet?.minimum === 1;
  return (totals.total ?? totals.pages) && knowsFirst ? { param, more: formatPath([list]), ...totals } : undefined;
}

/** As `inferPaging`, and also by a link in the body or by totals. */
export function inferHttpPaging(
  input: ObjectSchema,
  parameters: HttpBinding["parameters"],
  output: Schema | undefined,
  table: SchemaTable,
): Paging | undefined {
  const byToken = inferPaging(input, output, table);
  if (byToken) return byToken;
  const reply = placeOf(output ?? {}, table);
  const link = linkPath(reply);
  if (link !== undefined && (listsIn(reply).length > 0 || reply.fields.has("_embedded"))) return { next: link };
  // OData's specs often leave the link out of the reply, or do not describe the reply at all.
  const isOdata = Object.values(parameters ?? {}).some(({ name }) => /^\$(top|skip|filter)$/.test(name ?? ""));
  const mayHaveLink = reply.child("value").has("array") || reply.fields.size === 0;
  return isOdata && mayHaveLink ? { next: formatPath(["@odata.nextLink"]) } : byTotals(input, reply, table);
}

/** A Link header needs no paging, unless the spec declares no argument that its link could fill. */
export function linkHeaderPaging(
  headers: readonly string[],
  parameters: HttpBinding["parameters"] = {},
): Paging | undefined {
  const hasPosition = Object.entries(parameters).some(
    ([argument, { name = argument }]) => isPositionKey(name) || name === "since",
  );
  return headers.includes("link") && !hasPosition ? {} : undefined;
}
