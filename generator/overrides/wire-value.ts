import { isDeepStrictEqual } from "node:util";
import type { Schema, SchemaTable } from "../../runtime/contract/index.js";
import { isLeaf, isNull, type Place, placeOf, possibleTypes } from "../../runtime/contract/schema/place.js";
import { facetsOf, type SchemaType } from "../../runtime/contract/schema/schema.js";
import { isRecord, type Json, own } from "../../runtime/util/json.js";
import { isJsonNumeral } from "../../runtime/util/lossless.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { mapMembers } from "../../runtime/util/values.js";
import type { Scope } from "../config/scope.js";
import { NUMERAL } from "../config/settings-file.js";
import { ownValues, typeOfValue } from "../model/schemas.js";
import { sample, unique } from "../support/util.js";

/** A number with a point or an exponent, which the overrides keep as it was spelled. */
const DECIMAL = /^(?=.*[.e])[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** The values that a schema lists, if it allows no others. */
export function listedValues(schema: Schema, table: SchemaTable): Json[] | undefined {
  const lists = facetsOf(schema, table)
    .filter((facet) => isLeaf(facet) && !isNull(facet))
    .map(ownValues);
  return lists.length === 0 || lists.includes(undefined) ? undefined : unique(lists.flatMap((list) => list ?? []));
}

/** Gives each unquoted number the type of its place. A spelling such as `2.50` stays text, which a call sends as it is. */
function withTypedNumbers(value: unknown, place: Place): unknown {
  const numeral = isRecord(value) ? own(value, NUMERAL) : typeof value === "number" ? value : undefined;
  if (numeral === undefined) return mapMembers(value, (member, key) => withTypedNumbers(member, place.child(key)));
  const isNumeric = place.has("number") || place.has("integer");
  if (place.has("string")) return isNumeric ? Number(numeral) : String(numeral);
  return place.has("number") && isJsonNumeral(String(numeral)) ? numeral : Number(numeral);
}

/** A value from the overrides as the spec's schema wants it. YAML cannot tell `2` from `"2"` for a user. */
export function wireValue(written: Json, schema: Schema, table: SchemaTable, scope: Scope): Json {
  const value = typeof written === "object" ? (withTypedNumbers(written, placeOf(schema, table)) as Json) : written;
  const types = possibleTypes(schema, table);
  const allows = (type: SchemaType): boolean => types.length === 0 || types.includes(type);
  const fits = (one: Json): boolean => {
    const isWhole = Number.isInteger(one) || (typeof one === "string" && /^-?\d{16,}$/.test(one));
    return allows(typeOfValue(one)) || (allows("integer") && isWhole);
  };
  const readings = [value];
  if (typeof value === "number" || typeof value === "boolean") readings.push(String(value));
  if (typeof value === "string" && DECIMAL.test(value) && Number.isFinite(Number(value))) readings.push(Number(value));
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
