import type { Schema, SchemaTable, Slots } from "../../../runtime/contract/index.js";
import { facetsOf } from "../../../runtime/contract/schema/schema.js";
import { mapValues, own } from "../../../runtime/util/json.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import type { Body, FlatBody } from "../../model/http/body.js";
import { isSafeName } from "../../model/naming/argument-names.js";
import type { Location } from "../../support/problems.js";
import { defined } from "../../support/util.js";
import type { Operation } from "../reader.js";

/** One tool of a tools file, as the part for its protocol sees it. */
export interface Declared {
  body: Body;
  table: SchemaTable;
  output?: Schema;
  locate(...keys: PropertyKey[]): Location;
  /** Throws BadInput. */
  fail(message: string, ...keys: PropertyKey[]): never;
}

/** What a protocol decides about a tool. */
export interface Bound extends Pick<Operation, "operation" | "sources" | "server"> {
  tool: Omit<Operation["tool"], "description">;
}

/** The arguments of a query or a command line. They must be exactly the names that its text at `key` uses. */
export function namedFields({ body, fail }: Declared, used: readonly string[], key: string, hint = ""): FlatBody {
  const { flat } = body;
  if (!flat || flat.extra) return fail('List each argument under "properties", and allow no others.', "input_schema");
  const names = Object.keys(flat.fields);
  const stray = used.find((name) => !own(flat.fields, name));
  if (stray !== undefined)
    fail(`"${stray}" is not in "input_schema".${didYouMean(stray, names) || ` Add it there${hint}.`}`, key);
  const unused = names.find((name) => !used.includes(name) || !isSafeName(name));
  if (unused !== undefined) {
    const cause = isSafeName(unused)
      ? `"${key}" does not use the argument "${unused}", so its value would be lost. Use it or remove it.`
      : `"${unused}" cannot name an argument. Use letters, digits and underscores, at most 64, and no digit first.`;
    fail(cause, "input_schema", "properties", unused);
  }
  return flat;
}

export function slotsOf({ fields }: FlatBody, table: SchemaTable): Slots {
  return mapValues(fields, (schema: Schema) => {
    const facets = facetsOf(schema, table);
    return defined({
      default: schema.default ?? facets.find((facet) => facet.default !== undefined)?.default,
      bytes: facets.some(({ format }) => format === "byte") || undefined,
    });
  });
}
