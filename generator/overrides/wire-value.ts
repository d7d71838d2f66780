import { isDeepStrictEqual } from "node:util";
import type { Schema, SchemaTable } from "../../runtime/contract/index.js";
import type { Json } from "../../runtime/json.js";
import { facetsOf, type SchemaType, typesOf } from "../../runtime/schema/schema.js";
import { didYouMean } from "../../runtime/suggest.js";
import { sample, unique } from "../util.js";
import type { Scope } from "./scope.js";

const isLeaf = (facet: Schema): boolean => !(facet.anyOf ?? facet.oneOf ?? facet.allOf);

/** The types that a schema allows, or none if it allows any. */
export function allTypes(schema: Schema, table: SchemaTable): SchemaType[] {
  const facets = facetsOf(schema, table);
  return !facets[0]?.type && facets.some((facet) => isLeaf(facet) && !facet.type)
    ? []
    : unique(facets.flatMap(typesOf));
}

/** The values that a schema lists, if it allows no others. */
export function listedValues(schema: Schema, table: SchemaTable): Json[] | undefined {
  const lists = facetsOf(schema, table)
    .filter((facet) => isLeaf(facet) && facet.type !== "null")
    .map((facet) => facet.enum ?? (facet.const === undefined ? undefined : [facet.const]));
  return lists.length === 0 || lists.includes(undefined) ? undefined : unique(lists.flatMap((list) => list ?? []));
}

/** A value from the overrides as the spec's schema wants it. YAML cannot tell `2` from `"2"` for a user. */
export function wireValue(value: Json, schema: Schema, table: SchemaTable, scope: Scope): Json {
  const types = allTypes(schema, table);
  const allows = (type: SchemaType): boolean => types.length === 0 || types.includes(type);
  const fits = (one: Json): boolean => {
    const kind = one === null ? "null" : Array.isArray(one) ? "array" : (typeof one as SchemaType);
    const isWhole = Number.isInteger(one) || (typeof one === "string" && /^-?\d{16,}$/.test(one));
    return allows(kind) || (allows("integer") && isWhole);
  };
  const readings = [value];
  if (typeof value === "number" || typeof value === "boolean") readings.push(String(value));
  if (typeof value === "string" && /^-?\d*\.\d+$/.test(value)) readings.push(Number(value));
  const typed = readings.find(fits);
  if (typed === undefined) {
    return scope.stale(`${JSON.stringify(value)} does not fit here: the spec wants ${types.join(" or ")}.`) ?? value;
  }
  const allowed = listedValues(schema, table);
  if (typed !== null && allowed && !allowed.some((one) => isDeepStrictEqual(one, typed))) {
    const others = ` It allows: ${sample(allowed.map((one) => JSON.stringify(one)))}.`;
    scope.stale(
      `The spec does not allow ${JSON.stringify(value)} here.${didYouMean(String(value), allowed.map(String)) || others}`,
    );
  }
  return typed;
}
