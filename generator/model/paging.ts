import type { ObjectSchema, Paging, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { facetsOf } from "../../runtime/contract/schema/schema.js";
import { formatPath } from "../../runtime/util/path.js";

const TOKEN_ARGUMENT = /^(?:next)?(?:page|pagination|continuation|start)?(token|cursor|marker|offset|continue)$/;
/** Objects that replies keep their paging fields in. */
const ENVELOPE = /^(?:response)?(?:meta|metadata|pagination|paging|pageinfo|nextpage)$/;

const fold = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");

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
