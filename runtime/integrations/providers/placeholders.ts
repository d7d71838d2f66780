import { Place } from "../../contract/schema/place.js";
import { resolve, type Schema, type SchemaTable, typesOf } from "../../contract/schema/schema.js";
import { isRecord, own } from "../../util/json.js";
import type { Input } from "./keywords.js";

export function allowsNull(schema: Schema, table: SchemaTable): boolean {
  const node = resolve(schema, table);
  const allows = (part: Schema) => allowsNull(part, table);
  return (
    (node.type === undefined || typesOf(node).includes("null")) &&
    (node.enum?.includes(null) ?? true) &&
    (node.const ?? null) === null &&
    (node.anyOf?.some(allows) ?? true) &&
    (node.oneOf?.some(allows) ?? true) &&
    (node.allOf?.every(allows) ?? true)
  );
}

/** Whether null is a value of its own here, in any branch of the unions above. */
export const takesNull = ({ schemas, table }: Place): boolean => schemas.some((schema) => allowsNull(schema, table));

const isOptional = (place: Place, key: string): boolean =>
  place.facets.some(({ properties, required }) => own(properties, key) && !required?.includes(key));

/** Removes each null that stands for a field left out. A null that the schema allows is never removed. */
export function withoutPlaceholders(input: Input, args: unknown): unknown {
  const clean = (place: Place, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => clean(place.child(index), item));
    if (!isRecord(value)) return value;
    const meant = Object.entries(value).filter(
      ([key, member]) => member !== null || !isOptional(place, key) || takesNull(place.child(key)),
    );
    return Object.fromEntries(meant.map(([key, member]) => [key, clean(place.child(key), member)]));
  };
  return clean(new Place([input], input.$defs ?? {}), args);
}
